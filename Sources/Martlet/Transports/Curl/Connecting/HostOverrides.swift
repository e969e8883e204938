#if os(Linux)
    import Foundation

    /// The addresses that a transport's `resolve` gives to host names.
    struct HostOverrides: Sendable {
        private var addresses: [String: [String]] = [:]

        init(_ given: [String: [String]]) throws {
            for (name, list) in given.ordered(by: { $0.key < $1.key }) {
                let shown = name.printable.prefix(80)
                guard !name.utf8.contains(where: { $0.isOne(of: ":/?#@") }),
                    let host = try? Address("http://" + name).host,
                    IPAddress.bytes(of: host) == nil
                else {
                    throw ServiceError.invalid("\"\(shown)\" in resolve is not a host name; give it no scheme or port")
                }
                guard !list.isEmpty else { throw ServiceError.invalid("resolve gives \(shown) no address") }
                addresses[Self.key(of: host), default: []] += try list.map(Self.literal)
            }
        }

        func contains(_ host: String) -> Bool { addresses[Self.key(of: host)] != nil }

        /// An entry for `CURLOPT_RESOLVE`; nil if the host is left to DNS.
        func entry(host: String, port: Int) -> String? {
            addresses[Self.key(of: host)].map { "\(host):\(port):" + $0.joined(separator: ",") }
        }

        /// A name is the same with a final dot.
        private static func key(of host: String) -> String { host.lowercased().trimmingCharacters(in: ["."]) }

        private static func literal(_ text: String) throws -> String {
            let bare: String = text.trimmingCharacters(in: ["[", "]"])
            guard let bytes = IPAddress.bytes(of: bare) else {
                throw ServiceError.invalid("\"\(text.printable.prefix(80))\" in resolve is not an IP address")
            }
            return bytes.count == 4 ? bare : "[\(bare)]"
        }
    }
#endif
