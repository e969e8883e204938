import Martlet

/// The exchanges in a recording file, and the file's format.
struct Recording: Decodable, Sendable {
    /// A request or a response. At most one of the two body fields is set.
    struct Message: Codable, Sendable {
        var method: String?
        var url: String?
        var status: Int?
        /// Lines of `Name: value`.
        var headers: [String] = []
        var trailers: [String]?
        var text: String?
        var base64: String?

        var body: Data {
            if let text { return Data(text.utf8) }
            return base64.flatMap { Data(base64Encoded: $0) } ?? Data()
        }
    }

    struct Exchange: Codable, Sendable {
        let request: Message
        let response: Message
    }

    static let version = 4

    /// Kept in the file, since a replayed request must be scrubbed as its recording was.
    private(set) var rules: Scrubber
    let exchanges: [Exchange]

    init(contentsOf file: URL) throws {
        let name = file.lastPathComponent
        guard file.isFileURL, let data = try? Data(contentsOf: file) else {
            throw ServiceError(.file, "The recording \(name) cannot be read")
        }
        let json = try JSON(data: data)
        guard let version = json["version"].int, (1...Self.version).contains(version), !json["exchanges"].isNull else {
            let message =
                "The recording \(name) has version \(json["version"]), and is not in a format that this Martlet reads"
            throw ServiceError(.decoding, message)
        }
        self = try json.decode()
        rules.version = version
        let encodedBodies = exchanges.compactMap(\.response.base64)
        guard encodedBodies.allSatisfy({ Data(base64Encoded: $0) != nil }) else {
            throw ServiceError(.decoding, "The recording \(name) has a body that is not Base64")
        }
    }
}

extension Response {
    /// Adds `Content-Length: 0` to an empty response for a stream or a download. A recording keeps no length, and
    /// without one the service would take the body for lost.
    func statingEmptiness(to request: Request) -> Response {
        guard request.wantsStream, request.method != .HEAD, data.isEmpty else { return self }
        var response = self
        response.headers[Request.Headers.contentLength] = "0"
        return response
    }
}

extension Request {
    func refuseIfHandshake() throws {
        guard context[ServiceSocket.Handshake.self] != nil else { return }
        throw ServiceError(.invalidRequest, "A recording cannot hold a WebSocket; use a StubTransport or a TestServer")
    }
}
