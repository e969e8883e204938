// On Linux, linking this target replaces getaddrinfo for names that end in ".test". They resolve to 127.0.0.1, without
// the network. Those that end in ".slow.test" stall first, until they are released or a minute has passed.

/// How many lookups are stalled now.
int test_resolver_stalled(void);

/// Lets every stalled lookup finish, and no later one stall.
void test_resolver_release(void);

// From now on, "moving.test" is 127.0.0.2.
void test_resolver_move(void);
