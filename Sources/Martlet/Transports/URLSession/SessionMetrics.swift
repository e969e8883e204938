import Foundation

extension Response.Metrics {
    private static let protocolNames = ["h2": "HTTP/2", "h3": "HTTP/3"]

    /// Only Apple's `URLSession` reports these.
    init(_ native: URLSessionTaskTransactionMetrics) {
        func time(from start: Date?, to end: Date?) -> Duration {
            guard let start, let end else { return .zero }
            return .seconds(max(end.timeIntervalSince(start), 0))
        }
        self.init()
        lookup = time(from: native.domainLookupStartDate, to: native.domainLookupEndDate)
        // Foundation counts the TLS handshake as a part of connecting.
        connect = time(from: native.connectStartDate, to: native.secureConnectionStartDate ?? native.connectEndDate)
        tls = time(from: native.secureConnectionStartDate, to: native.secureConnectionEndDate)
        firstByte = time(from: native.fetchStartDate, to: native.responseStartDate)
        total = time(from: native.fetchStartDate, to: native.responseEndDate)
        let name = native.networkProtocolName ?? ""
        protocolName = Self.protocolNames[name] ?? name.uppercased()
        reusedConnection = native.isReusedConnection
        remoteAddress = native.remoteAddress
    }

    /// Whether one connection carries many requests at once.
    var isMultiplexed: Bool { Self.protocolNames.values.contains(protocolName) }
}
