import Foundation

typealias ErrorMap = @Sendable (any Error) -> any Error

extension Error {
    /// The status of the response that this error is about, if it is a ``ServiceError`` that has one.
    public var statusCode: Int? { (self as? ServiceError)?.response?.statusCode }

    /// Whether the work was cancelled, so that there is nothing to show a user.
    public var isCancellation: Bool {
        self is CancellationError || (self as? ServiceError)?.kind == .cancelled
            || (self as? URLError)?.code == .cancelled
    }

    /// Whether the device has no network that the request may use. On Linux it means that there is no route, or that a
    /// lookup has failed with no interface up.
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

    /// The API's own error model, if this is a `status` or `decoding` failure whose body decodes as one.
    ///
    /// For a stream or a socket, the body is the line, event or message that could not be decoded. An error that
    /// `mapError` has already made into the model is returned as it is.
    public func responseBody<Model: Decodable>(as type: Model.Type = Model.self) -> Model? {
        guard let error = self as? ServiceError else { return self as? Model }
        return error.kind == .status || error.kind == .decoding ? try? error.response?.decode(type) : nil
    }

    /// What a service's `mapError` makes of this error. A cancel stays as it is.
    func mapped(by mapError: ErrorMap?) -> any Error {
        guard let mapError, !isCancellation else { return self }
        return mapError(self)
    }
}
