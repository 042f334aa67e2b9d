"""What a test's program needs of the driver, for the mock of this folder or a real one."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p

cuda = ctypes.CDLL("libcuda.so.1")
context = c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0 and cuda.cuCtxSetCurrent(context) == 0


def load(image):
    module = c_void_p()
    assert cuda.cuModuleLoadDataEx(byref(module), image, 0, None, None) == 0
    return module


def kernel(module, name):
    function = c_void_p()
    assert cuda.cuModuleGetFunction(byref(function), module, name.encode()) == 0
    return function


def variable(module, name):
    address = c_void_p()
    assert cuda.cuModuleGetGlobal_v2(byref(address), byref(c_size_t()), module, name.encode()) == 0
    return address


def allocate(size):
    address = c_void_p()
    assert cuda.cuMemAlloc_v2(byref(address), c_size_t(size)) == 0
    return address


def write(address, values, kind=c_int):
    data = (kind * len(values))(*values)
    cuda.cuMemcpyHtoDAsync_v2(address, data, c_size_t(ctypes.sizeof(data)), None)
    return address


def array(values, kind=c_int):
    return write(allocate(len(values) * ctypes.sizeof(kind)), values, kind)


def read(address, count, kind=c_int):
    data = (kind * count)()
    cuda.cuMemcpyDtoHAsync_v2(data, address, c_size_t(ctypes.sizeof(data)), None)
    cuda.cuCtxSynchronize()
    return list(data)


kept = []


def pack(args):
    values = [c_int(arg) if isinstance(arg, int) else arg for arg in args]
    pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
    kept.append((values, pointers))
    return pointers


def launch(function, threads, *args):
    assert cuda.cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, None, pack(args), None) == 0


class KernelNode(ctypes.Structure):
    _fields_ = [("function", c_void_p), ("sizes", c_uint * 7), ("args", c_void_p), ("rest", c_void_p * 3)]


def launch_graph(launches):
    """Each is what `launch` takes, and waits for the one before."""
    graph, executable, node = c_void_p(), c_void_p(), c_void_p()
    cuda.cuGraphCreate(byref(graph), 0)
    for function, threads, *args in launches:
        params = KernelNode(function, (1, 1, 1, threads, 1, 1, 0), ctypes.addressof(pack(args)))
        after = c_void_p(node.value)
        count = c_size_t(bool(node))
        assert cuda.cuGraphAddKernelNode_v2(byref(node), graph, byref(after), count, byref(params)) == 0
    assert cuda.cuGraphInstantiateWithFlags(byref(executable), graph, c_size_t(0)) == 0
    assert cuda.cuGraphLaunch(executable, None) == 0
