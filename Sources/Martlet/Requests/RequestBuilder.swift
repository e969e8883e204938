import Foundation

/// Resolves a verb call against a service's base URL and defaults.
struct RequestBuilder {
    static let dotSegment = ServiceError.invalid(
        "The path has a \".\" or \"..\" segment, which could lead outside the base URL")

    private let base: Address
    private var coding: JSONCoding
    private var address: Address
    private var headers = Request.Headers()
    private var encoding: Request.ParameterEncoding = .Percent
    private var arrays: Request.ArrayEncoding = .Repeated
    private var defaultQuery = FormFields()
    private var query = FormFields()
    private var bodyOption: Request.Option?
    private var hasOwnContentType = false
    private var hasOwnEncoding = false
    private var compressesBody = false

    /// The service's headers, query and credentials go to its own origin only.
    private let isOwnOrigin: Bool

    /// With no base, the path must be a whole URL, and the service's defaults go to its origin.
    init(base given: Address?, path: String, coding: JSONCoding) throws {
        guard given != nil || Self.isWholeURL(path) else {
            throw ServiceError.invalid("This service has no base URL, so the path must start with http:// or https://")
        }
        base = try given ?? Address(Address(path).origin)
        self.coding = coding
        address = try Self.join(base, path)
        isOwnOrigin = Address.origin(base.origin, covers: address.origin)
        guard address.hasDotSegment else { return }
        // Dot segments are resolved only where there is no base path to escape from. Escaped dots are always refused,
        // since they come from interpolated text such as `\(segment:)`.
        let isEscaped = address.path.lowercased().contains("%2e")
        guard given == nil || !isOwnOrigin, !isEscaped else { throw Self.dotSegment }
        address.removeDotSegments()
    }

    static func isWholeURL(_ path: String) -> Bool {
        Address.scheme(of: path.trimmed) != nil && path.cut(at: ":").tail?.begins(with: "//") == true
    }

    /// The base with `path` appended, and only the path's query; or `path` itself if that is a whole URL.
    static func join(_ base: Address, _ path: String) throws -> Address {
        if isWholeURL(path) { return try Address(path) }
        var address = base
        address.userInfo = nil
        // A fragment is never sent, so a "#" here is treated as literal text.
        (address.path, address.query) = try Address.split(path)
        address.fragment = nil
        if address.path.isEmpty {
            address.path = base.path
        } else {
            let stem = base.path.utf8.last == UInt8(ascii: "/") ? String(base.path.dropLast()) : base.path
            address.path = stem + (address.path.begins(with: "/") ? "" : "/") + address.path
        }
        return address
    }

    mutating func build(
        _ method: Request.Method, parameters: Any?, defaults: [Request.Option], options: [Request.Option]
    ) throws -> Request {
        if isOwnOrigin, let credentials = base.authorization { headers[Request.Headers.authorization] = credentials }
        try collect(defaults, isDefault: true)
        if let credentials = address.authorization { headers[Request.Headers.authorization] = credentials }
        let defaultBody = bodyOption.taken()
        try collect(options, isDefault: false)

        var body: (body: Request.Body, type: String)? = try parameters.flatMap { try place($0, for: method) }
        if body == nil, let option = bodyOption ?? defaultBody { body = try optionBody(option) }
        if let body, headers[Request.Headers.contentType] == nil { headers[Request.Headers.contentType] = body.type }

        if method == .DELETE { try query.checkFilters() }
        writeQuery()
        var request = try Request(method, address: address, headers: headers, body: body?.body)
        request.serviceOrigin = base.origin
        if case .Multipart(let form) = bodyOption {
            request.context.insert(Request.PackedFields { [fields = form.textFields] in fields })
        }
        if compressesBody { try request.compressBody() }
        for option in defaults { try option.apply(to: &request) }
        for option in options { try option.apply(to: &request) }
        return request
    }

    /// Takes in the options that shape the URL, headers and body.
    private mutating func collect(_ options: [Request.Option], isDefault: Bool) throws {
        // `.Coding` also holds for a `.Query` that stands before it.
        for case .Coding(let rules) in options { coding = rules }
        for option in options { try collect(option, isDefault: isDefault) }
    }

    private mutating func collect(_ option: Request.Option, isDefault: Bool) throws {
        switch option {
        case .ParameterEncoding(let value):
            encoding = value
            if !isDefault { hasOwnEncoding = true }
        case .ArrayEncoding(let value): arrays = value
        case .CompressBody(let value): compressesBody = value
        case _ where isDefault && !isOwnOrigin: break
        case .Header(let name, let value):
            headers[name] = value
            if !isDefault, name.equalsIgnoringCase(Request.Headers.contentType) { hasOwnContentType = true }
        case .Headers(let fields):
            headers.replace(with: fields)
            if !isDefault, fields[Request.Headers.contentType] != nil { hasOwnContentType = true }
        case .Query(let payload):
            let fields = try FormFields(payload.value, coding: coding)
            if isDefault {
                defaultQuery = defaultQuery.overridden(by: fields)
            } else {
                query = query.overridden(by: fields)
            }
        case _ where option.isBody: bodyOption = option
        default: break
        }
    }

    /// Puts the parameters in the query, or returns them as a body.
    private mutating func place(_ parameters: Any, for method: Request.Method) throws -> (
        body: Request.Body, type: String
    )? {
        // Many servers ignore a DELETE's body, and would delete without the filter that it holds.
        let isDeleteWithQuery = method == .DELETE && !hasOwnEncoding
        let isForQuery = method == .GET || method == .HEAD || isDeleteWithQuery
        if !isForQuery, bodyOption == nil, encoding == .JSON {
            guard FormFields.items(in: parameters) == nil else {
                throw ServiceError.invalid(
                    "[URLQueryItem] cannot be sent as JSON; pass it as .Query, or add .ParameterEncoding(.Percent)")
            }
            let data = try ParameterTree.data(from: parameters, coding: coding)
            return data.elementsEqual("null".utf8) ? nil : (Request.Body(data), Request.ContentType.json)
        }
        let fields = try FormFields(parameters, coding: coding)
        if isForQuery {
            query = fields.overridden(by: query)
            return nil
        }
        if bodyOption != nil, !fields.isEmpty {
            throw ServiceError.invalid(
                "Both the parameters and a body option, or an Endpoint's body, are bound for the body; "
                    + "pass the parameters as .Query, or in an Endpoint name them query")
        }
        if method == .DELETE { try fields.checkFilters() }
        let form: [UInt8] = FormEncoder.encode(fields, arrays: arrays)
        return form.isEmpty ? nil : (Request.Body(Data(form)), Request.ContentType.formEncoded)
    }

    private mutating func optionBody(_ option: Request.Option) throws -> (body: Request.Body, type: String)? {
        switch option {
        case .Body(let data): return (Request.Body(data), Request.ContentType.binary)
        case .BodyText(let text): return (Request.Body(Data(text.utf8)), Request.ContentType.text)
        case .RequestBody(let body): return (body, Request.ContentType.binary)
        case .BodyFileRange(let url, let range):
            return (try Request.Body(file: url, range: range), MediaTypes.type(ofFileNamed: url.lastPathComponent))
        case .BodyFile(let url):
            return (try Request.Body(file: url), MediaTypes.type(ofFileNamed: url.lastPathComponent))
        case .Multipart(let form):
            // The body is unreadable without its boundary, which displaces a service's default type.
            let given: String? =
                headers.mediaType?.begins(with: "multipart/") == true ? headers[Request.Headers.contentType] : nil
            let chosen = given?.fieldParameters()["boundary"]
            let boundary = chosen ?? "martlet-" + UUID().uuidString
            let type = (given ?? "multipart/form-data") + (chosen == nil ? "; boundary=" + boundary : "")
            if given != nil || !hasOwnContentType { headers[Request.Headers.contentType] = nil }
            return (try form.body(boundary: boundary, coding: coding), type)
        case .BodyJSON(let payload):
            guard !(payload.value is Data) else {
                throw ServiceError.invalid(".BodyJSON would send Data as a Base64 string; send encoded JSON with .Body")
            }
            return (Request.Body(try ParameterTree.data(from: payload.value, coding: coding)), Request.ContentType.json)
        default: return nil
        }
    }

    /// Joins the base's query, the path's, and the parameters. A name that the request uses displaces the service's.
    private mutating func writeQuery() {
        // Which defaults a name overrides: "f[a]=1" only "f[a]"; "t[]=1" or "t[0]=1" the whole array "t"; and a
        // parameter "f" every "f[...]".
        func name(_ field: String) -> String { field.formFields.first?.name ?? "" }
        func list(_ name: String) -> String {
            guard let open = name.lastIndex(of: "["), name.last == "]",
                name[open...].dropFirst().dropLast().allSatisfy(\.isNumber)
            else { return name }
            return String(name[..<open])
        }
        var parts = address.query.map { [$0] } ?? []
        if isOwnOrigin, base.query != nil || !defaultQuery.isEmpty {
            var taken = Set<String>((address.query ?? "").pieces(separatedBy: "&").map { list(name($0)) })
            taken.formUnion(query.items.map { list($0.name) })
            // A default that is an object is dropped entirely if the path's query sets any of its members.
            let stems = Set<String>(taken.map { $0.cut(at: "[").head })
            let kept = defaultQuery.filter { name, isObject in !(isObject ? stems : taken).contains(list(name)) }
            query = kept.overridden(by: query)
            taken.formUnion(query.names.map(list))
            let fields = base.query?.pieces(separatedBy: "&") ?? []
            parts = fields.filter { taken.isDisjoint(with: [list(name($0)), name($0).cut(at: "[").head]) } + parts
        }
        if !query.isEmpty { parts.append(String(utf8: FormEncoder.encode(query, arrays: arrays))) }
        parts.removeAll(where: \.isEmpty)
        address.query = parts.isEmpty ? nil : parts.joined(separator: "&")
    }
}
