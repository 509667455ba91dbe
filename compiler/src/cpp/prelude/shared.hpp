// The library's calls are all inlined, so one that a kernel repeats gets a function of its own.
#ifdef __clang__
#define TTL_SHARED [[gnu::noinline]] static
#else
#define TTL_SHARED [[gnu::noinline, gnu::noclone]] static
#endif
