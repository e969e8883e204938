import Foundation

/// The parameter by which a request names its page: in the query, a form or a JSON body.
struct PageParameter: Sendable {
    private enum Carrier {
        case query
        case form(String)
        case json(JSON, keys: [String])
    }

    let name: String
    let place: Paging.Place

    var quotedName: String { "\"\(name.printable)\"" }

    func step(to value: JSON, from request: Request) throws -> PageFetcher.Step {
        (try setting(value, in: request), place.keys == nil ? nil : value)
    }

    /// What the request already has, or `null`. It throws if the request has no place for the parameter.
    func value(in request: Request) throws -> JSON {
        func value(in fields: String) -> JSON {
            fields.formFields.last { $0.name == name }.map { JSON($0.value) } ?? .null
        }
        return switch try carrier(of: request) {
        case .query: value(in: request.url.rawQuery)
        case .form(let fields): value(in: fields)
        case .json(let body, let keys): body[path: keys[...]][name]
        }
    }

    private func setting(_ value: JSON, in original: Request) throws -> Request {
        var request = original
        switch try carrier(of: request) {
        case .query:
            let head = request.url.absoluteString.cut(at: "#").head.cut(at: "?").head
            guard let url = URL(string: try head + "?" + setting(value, in: request.url.rawQuery)) else {
                throw ServiceError(.invalidRequest, "The next page's URL cannot be used")
            }
            request.url = url
            return request
        case .form(let fields):
            request.body = Request.Body(Data(try setting(value, in: fields).utf8))
        case .json(var body, let keys):
            body[path: keys[...]][name] = value
            request.body = Request.Body(try body.data())
            if request.headers.mediaType == nil {
                request.headers[Request.Headers.contentType] = Request.ContentType.json
            }
        }
        request.headers[Request.Headers.contentLength] = nil
        return request
    }

    private func setting(_ value: JSON, in fields: String) throws -> String {
        guard value.array == nil, value.object == nil else {
            throw ServiceError(.decoding, "The cursor is an array or an object, which can be sent only in a JSON body")
        }
        let kept = fields.pieces(separatedBy: "&").filter { !$0.isEmpty && $0.formFields.first?.name != name }
        let text = value.string ?? value.description
        return (kept + [name.percentEncoded + "=" + text.percentEncoded]).joined(separator: "&")
    }

    private func carrier(of request: Request) throws -> Carrier {
        guard let keys = place.keys else { return .query }
        func refusal(_ cause: String) -> ServiceError {
            ServiceError(.invalidRequest, "\(quotedName) cannot go in the body: \(cause)").about(request)
        }
        guard request.method != .GET, request.method != .HEAD else {
            throw refusal("a \(request.method.rawValue) has none; page through an Endpoint whose method is POST")
        }
        guard let data = request.body == nil ? Data() : request.body?.inMemory else {
            throw refusal("that is a file, a stream or a multipart form")
        }
        if request.headers.mediaType == Request.ContentType.formEncoded {
            guard keys.isEmpty else { throw refusal("that is a form, which has no objects; send it as JSON") }
            return .form(String(utf8: data))
        }
        let body: JSON? = data.isEmpty ? [:] : try? JSON(data: data)
        guard let body, body.object != nil, body.canHoldObject(at: keys) else {
            throw refusal("that has no JSON object for it")
        }
        return .json(body, keys: keys)
    }
}

extension JSON {
    subscript(path keys: ArraySlice<String>) -> JSON {
        get { keys.reduce(self) { $0[$1] } }
        set {
            guard let key = keys.first else { return self = newValue }
            self[key][path: keys.dropFirst()] = newValue
        }
    }

    /// Whether each value on the way to `keys` is an object, or is left out.
    func canHoldObject(at keys: [String]) -> Bool {
        (0...keys.count).map { self[path: keys[..<$0]] }.allSatisfy { $0.isNull || $0.object != nil }
    }
}
