// Printing a slice of a tile.
#pragma once

#include "api/debug/dprint.h"
