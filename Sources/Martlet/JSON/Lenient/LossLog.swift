/// What one lenient decode has lost so far.
final class LossLog {
    /// Each loss is held until the end, with its error.
    private static let limit = 100_000

    /// The token of the value that was asked for. To lose it would be to lose everything.
    let root: Int
    private(set) var entries: [(token: Int, error: any Error)] = []
    private var isOverLimit = false

    init(root: Int) { self.root = root }

    /// Lets the value at `token` give way to `error`, or throws if it must not.
    func lose(_ token: Int, to error: any Error) throws {
        if entries.count == Self.limit { isOverLimit = true }
        try checkLimit()
        guard token != root, !(error is CancellationError) else { throw error }
        entries.append((token, error))
    }

    /// Forgets the losses inside a value that is itself lost, or that a model has only tried.
    func rollBack(to count: Int) { entries.removeLast(entries.count - count) }

    /// The losses, each once, although a model may have read a value twice.
    func losses(in document: ModelDocument) throws -> [JSONCoding.Loss] {
        try checkLimit()
        var seen: Set<Int> = []
        return entries.filter { seen.insert($0.token).inserted }.map { token, error in
            let path = PathStep.text(document.codingPath(to: token).map(PathStep.init))
            return JSONCoding.Loss(path: path, message: Self.explain(error))
        }
    }

    /// Once the limit has been passed this always throws, even if a model has caught the first error.
    private func checkLimit() throws {
        if isOverLimit { throw Problem(.tooLarge, "More than \(Self.limit) values do not fit the model") }
    }

    private static func explain(_ error: any Error) -> String {
        if let error = error as? DecodingError { return error.explanation }
        if let error = error as? UnrepresentableNumber { return error.cause }
        return "\(error)".printable.wholeWords(within: DecodingError.maxDetailLength)
    }
}
