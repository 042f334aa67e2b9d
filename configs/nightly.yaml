# A night's run over every toolchain that is installed. See docs/config.md.
time: 8h
timeouts:
  compile: 2m
triage:
  reduce_time: 2m
