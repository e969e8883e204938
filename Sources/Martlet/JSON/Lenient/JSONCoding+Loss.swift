extension JSONCoding {
    /// A value that did not fit its model, and that lenient decoding has made nil or left out.
    public struct Loss: Sendable, Hashable, CustomStringConvertible {
        /// The optional or the element that is lost, such as `statuses[3].url`.
        public let path: String
        /// Why it does not fit, with the path of the value that is at fault.
        public let message: String

        public var description: String { "Lost \(path): \(message)" }
    }

    /// Where the losses of one decode go.
    struct LossReporter: Sendable {
        let report: @Sendable (Loss) -> Void
        /// Masks the secrets of the request whose response is decoded.
        var mask: @Sendable ([String]) -> [String] = { $0 }

        func report(all losses: [Loss]) {
            guard !losses.isEmpty else { return }
            for (path, message) in zip(mask(losses.map(\.path)), mask(losses.map(\.message))) {
                report(Loss(path: path, message: message))
            }
        }
    }
}
