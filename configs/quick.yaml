# A first look: half a minute over every toolchain that is installed. See docs/config.md.
time: 30s
batch: 16
