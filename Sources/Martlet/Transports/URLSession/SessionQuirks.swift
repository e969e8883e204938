/// Where the two `URLSession`s differ. Constants let Linux compile the code for Apple's too.
enum SessionQuirks {
    #if canImport(FoundationNetworking)
        private static let isApple = false
    #else
        private static let isApple = true
    #endif

    /// Linux's session resends any request after a dead connection. Apple's resends only an idempotent request, or
    /// after a 401.
    static var resendsAnyRequest: Bool { !isApple }
    /// On Linux, suspending a task can lose its data or trap.
    static var canSuspend: Bool { isApple }
    /// Each character of a header's value stands for one byte.
    static var hasLatin1Headers: Bool { isApple }
    /// Whether a request's `timeoutInterval` can be trusted to fire. On Linux it may not, as after a Basic challenge.
    static var keepsTimeouts: Bool { isApple }
    /// Whether reading a request's body may block. On Linux that would block every session of the process.
    static var canWaitForBody: Bool { isApple }
}
