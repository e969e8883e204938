import Foundation

// `dump`, a debugger and a test's failure walk a value's members, past its redacted description. These types may hold
// secrets, so they show only what is harmless.

extension WebService: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["options": options]) }
}

extension WebService.Environment: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["name": name]) }
}

extension Request: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["method": method, "headers": headers]) }
}

extension Response: CustomReflectable {
    public var customMirror: Mirror {
        var shown = Request.Headers().marked(ofResponse: true)
        for (name, value) in headers.redacted(masking: request?.valuesToMask() ?? []) { shown.add(name, value) }
        return Mirror(self, children: ["statusCode": statusCode, "headers": shown])
    }
}

extension Request.Headers: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: redacted().map { ($0.name, $0.value) }) }
}

extension Request.Option: CustomReflectable {
    public var customMirror: Mirror { .opaque(self) }
}

extension Request.Payload: CustomReflectable {
    public var customMirror: Mirror { .opaque(self) }
}

extension Request.Body: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["length": length]) }
}

extension Request.Context: CustomReflectable {
    public var customMirror: Mirror { .opaque(self) }
}

extension MultipartForm: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["parts": names]) }
}

extension ServiceError: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["kind": kind, "response": response as Any]) }
}

extension CookieJar.Cookie: CustomReflectable {
    public var customMirror: Mirror { .opaque(self) }
}

extension CookieJar: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["all": all]) }
}

extension ResponseCache: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["memorySize": memorySize]) }
}

extension URLSessionTransport: CustomReflectable {
    public var customMirror: Mirror { .opaque(self) }
}

#if os(Linux)
    extension CurlTransport: CustomReflectable {
        public var customMirror: Mirror { .opaque(self) }
    }

    extension CurlTransport.TLS: CustomReflectable {
        public var customMirror: Mirror { .opaque(self) }
    }

    extension CurlTransport.ClientCertificate: CustomReflectable {
        public var customMirror: Mirror { .opaque(self) }
    }

    extension CurlTransport.Route: CustomStringConvertible, CustomReflectable {
        /// The route, without a proxy's password.
        public var description: String {
            switch self {
            case .environment: "environment"
            case .direct: "direct"
            case .proxy(let url): "proxy(\(Redaction.url(url.absoluteString).pieces(separatedBy: "@").last ?? ""))"
            case .unixSocket(let path): "unixSocket(\(path))"
            }
        }

        public var customMirror: Mirror { .opaque(self) }
    }
#endif

extension Mirror {
    fileprivate static func opaque(_ subject: Any) -> Mirror { Mirror(subject, children: [:], displayStyle: .struct) }
}
