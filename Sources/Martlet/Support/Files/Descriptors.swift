import Foundation

/// The process's limit on open files and sockets, of which Martlet takes only a part.
enum Descriptors {
    /// What any process needs: its standard streams, Dispatch's descriptors and a transport's own.
    private static let reservedCount = 16

    /// A quarter of the current limit, after the reserve. Downloads use one share, and a connection pool up to two.
    static var share: Int {
        var limit = rlimit()
        #if canImport(Glibc)
            let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
        #else
            let resource: Int32 = RLIMIT_NOFILE
        #endif
        let known = getrlimit(resource, &limit) == 0 ? Int(clamping: limit.rlim_cur) : .max
        return max((known - reservedCount) / 4, 2)
    }

    /// The numbers that the next descriptors will get. There are fewer than `count` if no more can be opened.
    static func lowestFree(_ count: Int) -> [Int32] {
        let probes: [Int32] = (0..<count).map { _ in open("/", O_RDONLY | O_CLOEXEC) }.filter { $0 >= 0 }
        for probe in probes { close(probe) }
        return probes
    }

    private static let advice = "the process has run out of file descriptors; close some, or raise ulimit -n"

    static func areExhausted(by code: Int32) -> Bool { code == EMFILE || code == ENFILE }

    /// What a system call's `errno` means, for an error's message.
    static func explain(_ code: Int32) -> String {
        let cause = String(cString: strerror(code))
        return areExhausted(by: code) ? "\(cause): \(advice)" : cause
    }
}
