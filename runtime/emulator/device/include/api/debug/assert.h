// A card checks these only under its watcher; the emulator always does.
#pragma once

#define ASSERT(condition, ...) ((condition) ? (void)0 : __builtin_trap())
#define WAYPOINT(name)
