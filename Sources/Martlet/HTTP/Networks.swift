import Foundation

extension Request {
    /// Kinds of network that Apple's platforms can keep a request off.
    public struct Networks: OptionSet, Sendable {
        public let rawValue: UInt8

        public init(rawValue: UInt8) { self.rawValue = rawValue }

        /// Mobile data.
        public static let cellular = Networks(rawValue: 1 << 0)
        /// One that the system takes for costly, such as most mobile data, or a personal hotspot.
        public static let expensive = Networks(rawValue: 1 << 1)
        /// One for which the user has chosen Low Data Mode.
        public static let constrained = Networks(rawValue: 1 << 2)
    }
}

extension URLRequest {
    private static var permissions: [(network: Request.Networks, isAllowed: WritableKeyPath<URLRequest, Bool>)] {
        #if canImport(FoundationNetworking)
            [(.cellular, \.allowsCellularAccess)]
        #else
            [
                (.cellular, \.allowsCellularAccess), (.expensive, \.allowsExpensiveNetworkAccess),
                (.constrained, \.allowsConstrainedNetworkAccess),
            ]
        #endif
    }

    var avoidedNetworks: Request.Networks {
        get { Request.Networks(Self.permissions.filter { !self[keyPath: $0.isAllowed] }.map(\.network)) }
        set {
            // A permission that is written, even with its default value, may overrule the session's configuration.
            for (network, isAllowed) in Self.permissions where self[keyPath: isAllowed] == newValue.contains(network) {
                self[keyPath: isAllowed].toggle()
            }
        }
    }
}
