import Foundation

extension Error {
    /// The status of the response that this error is about, if it is a ``ServiceError`` that has one.
    public var statusCode: Int? { (self as? ServiceError)?.response?.statusCode }

    /// Whether the work was cancelled, so that there is nothing to show a user.
    public var isCancellation: Bool {
        self is CancellationError || (self as? ServiceError)?.kind == .cancelled
            || (self as? URLError)?.code == .cancelled
    }

    /// Whether the device has no network that the request may use. On Linux it means that there is no route.
    ///
    /// It is false for a server that is down. A ``ServiceError`` is offline if its `underlyingError` is.
    public var isOffline: Bool {
        if let error = self as? ServiceError { return error.underlyingError?.isOffline == true }
        let error = self as NSError
        switch error.domain {
        case NSURLErrorDomain, "kCFErrorDomainCFNetwork":
            return [
                NSURLErrorNotConnectedToInternet, NSURLErrorDataNotAllowed, NSURLErrorInternationalRoamingOff,
                NSURLErrorCallIsActive,
            ].contains(error.code)
        case NSPOSIXErrorDomain, "kNWErrorDomainPOSIX": return [Int(ENETDOWN), Int(ENETUNREACH)].contains(error.code)
        default: return false
        }
    }

    /// The API's own error model, if this is a `status` failure whose body decodes as one.
    public func responseBody<Model: Decodable>(as type: Model.Type = Model.self) -> Model? {
        guard let error = self as? ServiceError, error.kind == .status else { return nil }
        return try? error.response?.decode(type)
    }
}
