import Foundation

/// Stands for the `Accept-Language` that Apple's URLSession adds to a request which has none, out of the cache's sight.
final class SystemLanguage: Sendable {
    /// Nil on Linux, where no transport follows a user's language.
    #if os(Linux)
        static let device: SystemLanguage? = nil
    #else
        static let device: SystemLanguage? = SystemLanguage {
            Bundle.main.preferredLocalizations + Locale.preferredLanguages
        }
    #endif

    private let read: @Sendable () -> [String]
    private let first: [String]

    init(read: @escaping @Sendable () -> [String]) {
        self.read = read
        first = read()
    }

    /// After a change, a running session may send either language. So the value then equals that of neither.
    var current: String {
        let now = read()
        return (now == first ? now : first + ["then"] + now).joined(separator: ",")
    }
}
