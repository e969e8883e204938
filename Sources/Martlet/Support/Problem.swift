/// A failure in the layers that know nothing of requests. It becomes a `ServiceError` before any caller sees it.
package struct Problem: Error {
    package enum Kind {
        /// A value from the caller cannot be used.
        case badInput
        /// Bytes are not the text or the JSON that they should be.
        case undecodable
        case tooLarge
        case file
    }

    package let kind: Kind
    package let message: String
    let underlyingError: (any Error)?
    /// A syntax error's message without the line's number, for a caller that has parsed one line of a longer text.
    var messageWithinLine: String?

    package init(_ kind: Kind, _ message: String, underlyingError: (any Error)? = nil) {
        self.kind = kind
        self.message = message
        self.underlyingError = underlyingError
    }
}
