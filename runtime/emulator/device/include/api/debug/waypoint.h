// Waypoints are for the watcher, and do nothing here.
#pragma once

#include "api/debug/assert.h"
