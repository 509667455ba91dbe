"""What tt-lang's build records. Its tests skip themselves, or only compile, without a device."""

# The emulator is always there.
HAS_TT_DEVICE = True
# The release of tt-lang that programs may take this for. `ttlc --version` has our own.
VERSION = "1.1.6"
