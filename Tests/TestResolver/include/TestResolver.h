// On Linux, linking this target replaces getaddrinfo for names that end in ".test". They resolve to 127.0.0.1, without
// the network. Those that end in ".slow.test" stall first, until they are released or a minute has passed.
// "missing.test" is never found. It also replaces connect, which finds no route to 127.0.9.0/24.

/// How many lookups are stalled now.
int test_resolver_stalled(void);

/// Lets every stalled lookup finish, and no later one stall.
void test_resolver_release(void);

// From now on, "moving.test" is 127.0.0.2.
void test_resolver_move(void);

/// From now on, the machine seems to have no network interface, and no name that ends in ".test" resolves.
void test_resolver_unplug(void);
