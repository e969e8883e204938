import Foundation

/// A Digest challenge that can be answered (RFC 7616 §3.3).
///
/// Its strings hold one character for each byte, since a realm must be hashed and returned in the server's own bytes.
struct DigestChallenge: Sendable {
    /// What the client keeps for one nonce. A `-sess` algorithm needs the same `cnonce` each time.
    struct Use: Sendable {
        let cnonce = MD5.hex(of: UUID().uuidString.utf8)
        var count: UInt32 = 0
    }

    private static let algorithms: Set<String> = ["md5", "md5-sess", "sha-256", "sha-256-sess"]

    /// The origin that sent it.
    let origin: String
    var nonce: String
    private let realm: String
    private let algorithm: String
    /// Nil for a server that still follows RFC 2069.
    private let qop: String?
    private let parameters: [String: String]

    /// The strongest of a 401's Digest challenges.
    init?(_ response: Response) {
        let origin = Request(url: response.url).origin
        let all = Self.parameterLists(in: response.headers).compactMap { Self($0, origin: origin) }
        guard let best = all.first(where: \.usesSHA256) ?? all.first else { return nil }
        self = best
    }

    private init?(_ parameters: [String: String], origin: String) {
        algorithm = parameters["algorithm"]?.lowercased() ?? "md5"
        let offered = parameters["qop"]?.lowercased().listItems() ?? []
        qop = ["auth", "auth-int"].first(where: offered.contains)
        guard let nonce = parameters["nonce"], Self.algorithms.contains(algorithm), qop != nil || offered.isEmpty else {
            return nil
        }
        self.origin = origin
        self.nonce = nonce
        self.parameters = parameters
        realm = parameters["realm"] ?? ""
    }

    /// Whether this, in reply to the `count`th use of a challenge, says that the password is wrong.
    ///
    /// Not every server says `stale=true` of a nonce that it takes only once, so after a later use a new nonce is
    /// worth answering.
    func refuses(answerTo answered: DigestChallenge, count: UInt32?) -> Bool {
        guard parameters["stale"]?.lowercased() != "true" else { return false }
        return (count ?? 1) == 1 || (nonce, realm) == (answered.nonce, answered.realm)
    }

    /// Gives the request its `Authorization` (§3.4).
    func sign(_ request: inout Request, user: String, password: String, use: Use) throws {
        let target = Self.target(of: request.url)
        let count = String(format: "%08x", use.count)
        var secret = hash(Self.bytes(user), realm, Self.bytes(password))
        if isSession { secret = hash(secret, nonce, use.cnonce) }
        let subject = hash([request.method.rawValue, target] + (qop == "auth-int" ? [try hashOfBody(request)] : []))
        let response = hash([secret, nonce] + (qop.map { [count, use.cnonce, $0] } ?? []) + [subject])

        var fields =
            userFields(user) + [
                Self.quoted("realm", realm), Self.quoted("nonce", nonce), Self.quoted("uri", target),
                Self.quoted("response", response),
            ]
        if let algorithm = parameters["algorithm"] { fields.append("algorithm=" + algorithm) }
        if let qop { fields += ["qop=" + qop, "nc=" + count] }
        if qop != nil || isSession { fields.append(Self.quoted("cnonce", use.cnonce)) }
        if let opaque = parameters["opaque"] { fields.append(Self.quoted("opaque", opaque)) }
        request.headers[Request.Headers.authorization] = nil
        request.headers.add(line: "\(Request.Headers.authorization): Digest \(fields.joined(separator: ", "))".latin1)
    }

    private var usesSHA256: Bool { algorithm.begins(with: "sha-256") }
    private var isSession: Bool { algorithm.hasSuffix("-sess") }

    private func hash(_ parts: String...) -> String { hash(parts) }

    private func hash(_ parts: [String]) -> String { hex(of: parts.joined(separator: ":").latin1) }

    private func hex(of bytes: [UInt8]) -> String { usesSHA256 ? SHA256.hex(of: bytes) : MD5.hex(of: bytes) }

    private func hashOfBody(_ request: Request) throws -> String {
        guard let data = request.body == nil ? Data() : request.body?.inMemory else {
            throw ServiceError(.invalidRequest, "The server's Digest covers the body, so that must be sent with .Body")
        }
        return hex(of: Array(data))
    }

    /// §3.4.4. Only a server that names a charset is new enough to read `username*`.
    private func userFields(_ user: String) -> [String] {
        if parameters["userhash"]?.lowercased() == "true" {
            return [Self.quoted("username", hash(Self.bytes(user), realm)), "userhash=true"]
        }
        let needsEncoding = parameters["charset"] != nil && !user.unicodeScalars.allSatisfy(\.isASCII)
        return [needsEncoding ? "username*=UTF-8''" + user.percentEncoded : Self.quoted("username", Self.bytes(user))]
    }

    /// The parameters of each Digest challenge. Commas separate both challenges and parameters (RFC 9110 §11.6.1).
    private static func parameterLists(in headers: Request.Headers) -> [[String: String]] {
        var challenges: [(scheme: String, items: [String])] = []
        for item in headers.values(for: "WWW-Authenticate").flatMap({
            String(latin1: headers.bytes(of: $0)).listItems()
        }) {
            let (word, rest) = item.cut(at: " ")
            if word.isToken, let rest = rest?.trimmed, !rest.begins(with: "=") {
                challenges.append((word, [rest]))
            } else if let last = challenges.indices.last {
                challenges[last].items.append(item)
            }
        }
        return challenges.filter { $0.scheme.equalsIgnoringCase("Digest") }.map {
            $0.items.joined(separator: ",").fieldParameters(separatedBy: ",")
        }
    }

    /// The path and the query, as they are sent.
    private static func target(of url: URL) -> String {
        let (head, query) = url.absoluteString.cut(at: "#").head.cut(at: "?")
        let path = head.pieces(separatedBy: "/").dropFirst(3).joined(separator: "/")
        return "/" + path + (query.map { "?" + $0 } ?? "")
    }

    private static func bytes(_ text: String) -> String { String(latin1: text.utf8) }

    private static func quoted(_ name: String, _ value: String) -> String {
        let escaped = value.replacingOccurrences(of: #"\"#, with: #"\\"#).replacingOccurrences(of: "\"", with: #"\""#)
        return #"\#(name)="\#(escaped)""#
    }
}
