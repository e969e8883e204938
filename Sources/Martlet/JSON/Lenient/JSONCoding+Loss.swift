extension JSONCoding {
    /// A value that did not fit its model, and that lenient decoding has made nil or left out.
    public struct Loss: Sendable, Hashable, CustomStringConvertible {
        /// The optional or the element that is lost, such as `statuses[3].url`.
        public let path: String
        /// Why it does not fit, with the path of the value that is at fault.
        public let message: String

        public var description: String { "Lost \(path): \(message)" }

        func mappingText(_ change: (String) -> String) -> Loss { Loss(path: change(path), message: change(message)) }
    }

    /// Where the losses of one decode go.
    struct LossReporter: Sendable {
        let report: @Sendable (Loss) -> Void
        /// Masks the secrets of the request whose response is decoded.
        var mask: @Sendable ([Loss]) -> [Loss] = { $0 }
    }
}
