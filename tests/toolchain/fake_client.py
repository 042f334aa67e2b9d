"""Acts as pip or micromamba, by the name that it is called by, with a ptxas that is a script.

12.2 cannot be fetched, 12.3 cannot compile, 12.5 never arrives, and only conda-forge has 12.8.
"""

import json
import os
import sys
import time
from pathlib import Path

WHEELS = {
    "nvidia-cuda-nvcc": "13.0.88",
    "nvidia-cuda-nvcc-cu12": "12.5.82, 12.4.131, 12.4.99, 12.3.107, 12.2.140, 12.0.140",
}
PTXAS = """#!/bin/sh
[ "$1" = --version ] && echo 'Cuda compilation tools, release 1.0, V{version}' && exit
{compile}
"""


def fetch(target, folder, version):
    (target / folder).mkdir(parents=True)
    (target / "unneeded").touch()
    if version.startswith("12.2."):
        sys.exit("ERROR: the download was cut short")
    if version.startswith("12.5."):
        Path("fetching").touch()
        time.sleep(600)
    works = not version.startswith("12.3.")
    compile = "echo code >kernel.cubin" if works else "echo 'fatal: worn out'; exit 1"
    ptxas = target / folder / "ptxas"
    ptxas.write_text(PTXAS.format(version=version, compile=compile))
    ptxas.chmod(0o755)


def main(name, *args):
    with open("calls", "a") as calls:
        print(name, *args, file=calls)
    if os.environ.get("OFFLINE"):
        sys.exit("ERROR: Network is unreachable")
    version = next((arg.split("==")[1] for arg in args if "==" in arg), None)
    if args[0] == "index":
        print("Available versions:", WHEELS[args[2]])
    elif args[0] == "search":
        print(json.dumps({"pkgs": [{"version": v} for v in ("11.8.89", "12.8.93")]}, indent=1))
    elif args[0] == "install":
        fetch(Path(args[args.index("--target") + 1]), "nvidia/cuda_nvcc/bin", version)
    else:
        fetch(Path(args[args.index("-p") + 1]), "bin", version)


main(*sys.argv[1:])
