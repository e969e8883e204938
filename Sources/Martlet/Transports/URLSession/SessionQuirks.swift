/// Where the two `URLSession`s differ. Constants let Linux compile the code for Apple's too.
enum SessionQuirks {
    #if canImport(FoundationNetworking)
        private static let isApple = false
    #else
        private static let isApple = true
    #endif

    /// Linux's sends any request again after a dead connection. Apple's does so only for an idempotent one, or a 401.
    static var resendsAnyRequest: Bool { !isApple }
    /// On Linux, suspending a task can lose its data or trap.
    static var canSuspend: Bool { isApple }
    /// Each character of a header's value stands for one byte.
    static var hasLatin1Headers: Bool { isApple }
    /// A read that waited would hold up every session of a Linux process.
    static var canWaitForBody: Bool { isApple }
}
