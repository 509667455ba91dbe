"""Tells what a simulator does not model from what it finds wrong."""

import re

_NOT_MODELLED = re.compile(
    r"ERROR: ((?:Unsupported|Unimplemented|Untested)Functionality|MissingSpecification): (.*)"
)
# On Wormhole, tt-metal ends each unpack to DST with one that moves nothing.
_DUMMY_UNPACK = (
    "UndefinedBehavior: tensix_unpacr: unpack_to_dst=0 in_data_format=0 out_data_format=0"
)
NO_FLOAT32 = "the simulator refuses how tt-metal copies float32 to DST on Wormhole"


def refusal(output):
    """Why the simulator ended the process that printed this, if it was for a limit of its own."""
    if _DUMMY_UNPACK in output:
        return NO_FLOAT32
    found = _NOT_MODELLED.search(output)
    # Its numbers name registers, which would make each reason look like another.
    return found and "the simulator refuses " + re.sub(r"=\w+", "", found[2]).strip()
