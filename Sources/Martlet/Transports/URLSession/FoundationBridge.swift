import Foundation

extension URLRequest {
    /// The method, URL and headers of a validated request.
    init(_ request: Request) {
        var url = request.url
        #if canImport(FoundationNetworking)
            // An IPv6 literal reaches libcurl whole only if it is escaped.
            if case let origin = request.origin, let literal = origin.cut(at: "[").tail?.cut(at: "]").head {
                let text = url.absoluteString
                let host = "[\(literal)]".percentEncoded
                url = URL(string: text.cut(at: "[").head + host + (text.cut(at: "]").tail ?? "")) ?? url
            }
        #endif
        self.init(url: url)
        httpMethod = request.method.rawValue
        for (name, _) in request.headers {
            var value: String? = request.headers[name]
            if SessionQuirks.hasLatin1Headers { value = value.map { String(latin1: request.headers.bytes(of: $0)) } }
            setValue(value, forHTTPHeaderField: name)
        }
    }
}

extension Response {
    /// The head of Foundation's response.
    init(_ native: URLResponse, to request: Request) throws {
        guard let http = native as? HTTPURLResponse else { throw ServiceError(.connection, "The response is not HTTP") }
        let fields: [(String, String)] = http.allHeaderFields.map {
            ($0.key.base as? String ?? "", $0.value as? String ?? "")
        }
        let punctuation = ": \r\n".utf8.count
        var size = 0
        for (name, value) in fields { size += name.utf8.count + value.utf8.count + punctuation }
        guard size <= Request.Headers.sizeLimit else { throw ServiceError.headTooLarge }
        var headers = Request.Headers()
        for (name, value) in fields.sorted(by: { $0.0 < $1.0 }) {
            for value in name.equalsIgnoringCase("Set-Cookie") ? Self.cookies(in: value) : [value] {
                if SessionQuirks.hasLatin1Headers {
                    headers.add(name, bytes: value.latin1)
                } else {
                    headers.add(name, value)
                }
            }
        }
        self.init(statusCode: http.statusCode, headers: headers, url: request.url)
    }

    /// Foundation joins `Set-Cookie` fields with commas. A comma starts a new one only before `name=`.
    private static func cookies(in joined: String) -> [String] {
        joined.pieces(separatedBy: ",").reduce(into: []) { cookies, piece in
            let (name, value) = piece.cut(at: "=")
            let startsCookie = value != nil && piece.begins(with: " ") && name.trimmed.isToken
            if cookies.isEmpty || startsCookie {
                cookies.append(piece)
            } else {
                cookies[cookies.count - 1] += "," + piece
            }
        }
    }
}
