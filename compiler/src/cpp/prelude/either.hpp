// tt-metal renames its calls from release to release, and many people build it in between. So no
// version is tested: `ttl::name` is the first of two calls that this library has.
#define TTL_EITHER(name, first, ...)                                                                 \
    namespace ttl {                                                                                  \
    template <typename... A> ALWI auto name##_of(int, A... a) -> decltype(first(a...)) { first(a...); } \
    template <typename... A> ALWI void name##_of(long, A... a) { __VA_ARGS__(a...); }                \
    template <typename... A> ALWI void name(A... a) { name##_of(0, a...); }                          \
    }
// C++17 parses `name<...>` only if some template has that name.
#define TTL_TEMPLATE(name) template <auto...> void name(struct Absent);
