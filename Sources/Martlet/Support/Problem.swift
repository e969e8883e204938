/// A failure in the layers that know nothing of requests. It becomes a `ServiceError` before any caller sees it.
struct Problem: Error {
    enum Kind {
        /// A value from the caller cannot be used.
        case badInput
        /// Bytes are not the text or the JSON that they should be.
        case undecodable
        case tooLarge
        case file
    }

    let kind: Kind
    let message: String
    let underlyingError: (any Error)?

    init(_ kind: Kind, _ message: String, underlyingError: (any Error)? = nil) {
        self.kind = kind
        self.message = message
        self.underlyingError = underlyingError
    }
}
