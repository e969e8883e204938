extension Request.Option: CustomStringConvertible {
    /// The option's name, and a header's. Values are left out, since they may be secrets.
    public var description: String {
        switch self {
        case .Header(let name, _): "Header(\(name.printable))"
        case .Headers(let fields): "Headers(\(fields.map(\.name.printable).joined(separator: ", ")))"
        case .ParameterEncoding: "ParameterEncoding"
        case .ArrayEncoding: "ArrayEncoding"
        case .Query: "Query"
        case .Coding: "Coding"
        case .CachePolicy: "CachePolicy"
        case .CacheFor: "CacheFor"
        case .ShareTransfer: "ShareTransfer"
        case .Body: "Body"
        case .BodyJSON: "BodyJSON"
        case .Multipart: "Multipart"
        case .BodyFile: "BodyFile"
        case .BodyFileRange: "BodyFileRange"
        case .BodyText: "BodyText"
        case .RequestBody: "RequestBody"
        case .CompressBody: "CompressBody"
        case .Decompress: "Decompress"
        case .Context: "Context"
        case .Middleware: "Middleware"
        case .Download: "Download"
        case .Timeout: "Timeout"
        case .IdleTimeout: "IdleTimeout"
        case .AcceptStatus: "AcceptStatus"
        case .Authenticate: "Authenticate"
        case .FollowRedirects: "FollowRedirects"
        case .AvoidNetworks: "AvoidNetworks"
        case .MaxResponseSize: "MaxResponseSize"
        case .MaxDownloadSize: "MaxDownloadSize"
        case .MaxMessageSize: "MaxMessageSize"
        }
    }
}
