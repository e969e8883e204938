extension WebService {
    /// Where a service runs: a host, the headers that it needs, and whether exchanges are logged.
    ///
    /// It is nested so that it does not clash with SwiftUI's `Environment`.
    public struct Environment: Sendable, CustomStringConvertible {
        /// `development`, `production`, or a name of your own.
        public let name: String

        fileprivate let host: String
        fileprivate let headers: [String: String]
        fileprivate let logs: Bool

        /// An environment that logs each exchange to standard error.
        public static func development(_ host: String, headers: [String: String] = [:]) -> Environment {
            custom(host, name: "development", headers: headers, logs: true)
        }

        /// An environment that logs nothing.
        public static func production(_ host: String, headers: [String: String] = [:]) -> Environment {
            custom(host, name: "production", headers: headers)
        }

        /// An environment of your own, such as staging. `host` is a base URL.
        public static func custom(
            _ host: String, name: String = "custom", headers: [String: String] = [:], logs: Bool = false
        ) -> Environment {
            Environment(name: name, host: host, headers: headers, logs: logs)
        }

        /// The name alone, since the host and headers may hold credentials.
        public var description: String { name }

        var options: [Request.Option] { headers.sorted { $0.key < $1.key }.map { .Header($0.key, $0.value) } }
        var middleware: [any Middleware] { logs ? [.log()] : [] }
    }

    /// A service in an environment. Its headers and logging stay when you set ``options`` or ``middleware``.
    public init(environment: Environment) {
        self.init(baseURLString: environment.host)
        self.environment = environment
    }
}
