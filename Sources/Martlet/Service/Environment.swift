extension WebService {
    /// Where a service runs: a host, the headers that it needs, and any middleware of its own, such as a log.
    ///
    /// It is nested so that it does not clash with SwiftUI's `Environment`.
    public struct Environment: Sendable, CustomStringConvertible {
        /// `development`, `production`, or a name of your own.
        public let name: String

        fileprivate let host: String
        fileprivate let headers: [String: String]
        let middleware: [any Middleware]

        /// An environment whose middleware runs inside the service's. `host` is a base URL.
        public init(_ host: String, name: String, headers: [String: String] = [:], middleware: [any Middleware] = []) {
            self.name = name
            self.host = host
            self.headers = headers
            self.middleware = middleware
        }

        /// An environment that logs nothing.
        public static func production(_ host: String, headers: [String: String] = [:]) -> Environment {
            Environment(host, name: "production", headers: headers)
        }

        /// The name alone, since the host and headers may hold credentials.
        public var description: String { name }

        var options: [Request.Option] { headers.ordered { $0.key < $1.key }.map { .Header($0.key, $0.value) } }
    }

    /// A service in an environment. Its headers and logging stay when you set ``options`` or ``middleware``.
    public init(environment: Environment) {
        self.init(baseURLString: environment.host)
        self.environment = environment
    }
}
