import Foundation

extension URLRequest {
    /// A request as it stands, with its body and settings. To have it signed, use a service's `urlRequest(for:)`.
    ///
    /// A whole file becomes the `httpBodyStream`, and any other body is read into `httpBody`. A body stream cannot be
    /// awaited here, so call ``Request/withWholeBody()`` first. A body that cannot be read becomes a stream that fails.
    public init(_ request: Request) {
        self.init(headOf: request)
        httpShouldHandleCookies = request.handlesCookies
        cachePolicy = request.cachePolicy
        if timeoutInterval != request.idleTimeout.timeInterval { timeoutInterval = request.idleTimeout.timeInterval }
        guard let body = request.body else { return }
        if body.wholeFilePath != nil {
            httpBodyStream = UploadStream.file(of: request)
            #if !canImport(FoundationNetworking)
                // Linux's session would send chunks all the same, and servers refuse both at once.
                setValue(String(body.length), forHTTPHeaderField: Request.Headers.contentLength)
            #endif
        } else if let data = try? body.data() {
            httpBody = data
        } else {
            httpBodyStream = UploadStream.failing
        }
    }

    /// The method, URL, headers and networks of a request, and the settings of the `URLRequest` that it was made from.
    init(headOf request: Request) {
        self = request.context[Request.FoundationSettings.self]?.native ?? URLRequest(url: request.url)
        url = request.url
        httpMethod = request.method.rawValue
        avoidedNetworks = request.avoidedNetworks
        for (name, _) in request.headers {
            setValue(request.headers[name].map(request.headers.foundationText), forHTTPHeaderField: name)
        }
    }
}

extension Request {
    /// The URL to give to a session. On Linux, an IPv6 literal reaches libcurl whole only if it is escaped.
    var sessionURL: URL {
        #if canImport(FoundationNetworking)
            if let literal = origin.cut(at: "[").tail?.cut(at: "]").head {
                let text = url.absoluteString
                let host = "[\(literal)]".percentEncoded
                return URL(string: text.cut(at: "[").head + host + (text.cut(at: "]").tail ?? "")) ?? url
            }
        #endif
        return url
    }
}

extension HTTPURLResponse {
    /// The status, URL and headers of a response. The values of a repeated header are joined by commas.
    public convenience init(_ response: Response) {
        // A server may send thousands of names, which is too many to look up one by one.
        var fields: [String: String] = [:]
        for repeats in Dictionary(grouping: response.headers, by: { $0.name.lowercased() }).values {
            fields[repeats[0].name] = response.headers.foundationText(of: repeats.map(\.value).joined(separator: ", "))
        }
        // It is failable by Objective-C's custom, and refuses no value.
        self.init(url: response.url, statusCode: response.statusCode, httpVersion: nil, headerFields: fields)!
    }
}

extension Request.Headers {
    fileprivate func foundationText(of value: String) -> String {
        SessionQuirks.hasLatin1Headers ? String(latin1: bytes(of: value)) : value
    }
}

extension Response {
    /// What a `URLSession` of your own has received. Its status is not checked, and its ``coding`` is the standard one.
    public init(_ native: HTTPURLResponse, data: Data = Data()) {
        let fields: [(String, String)] = native.allHeaderFields.map {
            ($0.key.base as? String ?? "", $0.value as? String ?? "")
        }
        var headers = Request.Headers()
        for (name, value) in fields.ordered(by: { $0.0 < $1.0 }) {
            for value in name.equalsIgnoringCase("Set-Cookie") ? Self.cookies(in: value) : [value] {
                if SessionQuirks.hasLatin1Headers {
                    headers.add(name, bytes: value.latin1)
                } else {
                    headers.add(name, value)
                }
            }
        }
        let url = native.url ?? URL(fileURLWithPath: "/")
        self.init(statusCode: native.statusCode, headers: headers, url: url, data: data)
    }

    /// The head of Foundation's response, if it is HTTP and within the limit.
    init(_ native: URLResponse, to request: Request) throws {
        guard let http = native as? HTTPURLResponse else { throw ServiceError(.connection, "The response is not HTTP") }
        self.init(http)
        url = request.url
        let punctuation = ": \r\n".utf8.count
        let size = headers.reduce(0) { $0 + $1.name.utf8.count + $1.value.utf8.count + punctuation }
        guard size <= Request.Headers.sizeLimit else { throw ServiceError.headTooLarge }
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
