import Foundation

/// What one lenient decode has lost, and has learnt of its models.
final class LenientState {
    /// A place in a model's `init(from:)`. The key is nil for an element or a single value.
    struct Read: Hashable {
        let key: String?
        let type: ObjectIdentifier
    }

    /// Each loss is held until the end, with its error.
    private static let maxLosses = 100_000
    /// Each relaxed read costs a run of its model, and a model that loops over an object's keys has no end of reads.
    /// Past this many, all of a model's reads are lenient.
    private static let maxRelaxedReads = 64

    private(set) var losses: [(token: Int, error: any Error)] = []
    /// The token of the value that was asked for. To lose it would be to lose everything.
    private let root: Int
    private var isOverLimit = false
    /// For each model, the reads whose failure it does not catch.
    private var relaxedReads: [ObjectIdentifier: Set<Read>] = [:]

    init(root: Int) { self.root = root }

    /// A date's formats are all tried strictly first, so it needs no such care as a model.
    func isRelaxed(_ read: Read, of model: ObjectIdentifier) -> Bool {
        guard let reads = relaxedReads[model] else { return model == ObjectIdentifier(Date.self) }
        return reads.count >= Self.maxRelaxedReads || reads.contains(read)
    }

    /// Returns false if the read was lenient already.
    func relax(_ read: Read, of model: ObjectIdentifier) -> Bool {
        relaxedReads[model, default: []].insert(read).inserted
    }

    /// Lets the value at `token` give way to `error`, or throws if it must not.
    func lose(_ token: Int, to error: any Error) throws {
        if losses.count == Self.maxLosses { isOverLimit = true }
        try checkLimit()
        guard token != root, !(error is CancellationError) else { throw error }
        losses.append((token, error))
    }

    /// If `read` throws, the losses inside its value are forgotten, since all of it is lost or read again.
    func keepingLossesOnSuccess<Value>(_ read: () throws -> Value) throws -> Value {
        let count = losses.count
        do { return try read() } catch {
            losses.removeLast(losses.count - count)
            throw error
        }
    }

    /// The losses, each once, although a model may have read a value twice.
    func losses(in document: ModelDocument) throws -> [JSONCoding.Loss] {
        try checkLimit()
        var seen: Set<Int> = []
        return losses.filter { seen.insert($0.token).inserted }.map { token, error in
            let path = PathStep.text(document.codingPath(to: token).map(PathStep.init))
            return JSONCoding.Loss(path: path, message: Self.explain(error))
        }
    }

    static func explain(_ error: any Error) -> String {
        if let error = error as? DecodingError { return error.explanation }
        if let error = error as? UnrepresentableNumber { return error.cause }
        return "\(error)".printable.wholeWords(within: DecodingError.maxDetailLength)
    }

    /// Once the limit has been passed this always throws, even if a model has caught the first error.
    private func checkLimit() throws {
        if isOverLimit { throw Problem(.tooLarge, "More than \(Self.maxLosses) values do not fit the model") }
    }
}
