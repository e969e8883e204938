import Martlet

/// Answers from a file that ``RecordingTransport`` wrote, with no network.
///
/// A request matches by method, path, query and body, and by host unless that is loopback. Equal requests get their
/// responses in the recorded order, and then the last again. Any other request fails with the nearest match.
public final class ReplayTransport: Transport {
    /// Empty, since a recording adds no credentials.
    public let cacheIdentity = ""

    private let recording: Recording
    private let known: [[String]]
    /// For each request, the exchanges that have yet to be played. The last one stays.
    private let unplayed: Locked<[[String]: ArraySlice<Int>]>

    /// Reads a recording.
    public init(from file: URL) throws {
        recording = try Recording(contentsOf: file)
        known = recording.exchanges.map { Self.parts(of: $0.request) }
        unplayed = Locked(Dictionary(grouping: known.indices) { [known] in known[$0] }.mapValues { $0[...] })
    }

    public func send(_ request: Request) async throws -> Response {
        try request.refuseIfHandshake()
        let asked = try await recording.rules.message(request.validated().withWholeBody())
        let wanted = Self.parts(of: asked)
        let index: Int? = unplayed.withLock { $0[wanted]?.count == 1 ? $0[wanted]?.first : $0[wanted]?.popFirst() }
        guard let index else { throw miss(asked, wanted: wanted) }
        let recorded = recording.exchanges[index].response
        var response = Response(statusCode: recorded.status ?? 200, url: request.url, data: recorded.body)
        for line in recorded.headers { response.headers.add(line: Array(line.utf8)) }
        for line in recorded.trailers ?? [] { response.trailers.add(line: Array(line.utf8)) }
        return response.statingEmptiness(to: request)
    }

    private static let partNames = ["path", "method", "host", "query", "body"]

    /// The parts that must be equal for a match, in the order of `partNames`: most significant first.
    private static func parts(of message: Recording.Message) -> [String] {
        let (head, query) = (message.url ?? "").cut(at: "?")
        let segments = head.pieces(separatedBy: "/")
        let origin = segments.prefix(3).joined(separator: "/")
        // A test server's port differs from run to run.
        let isLoopback = ["//127.0.0.1:", "//localhost:", "//[::1]:"].contains { origin.contains($0) }
        return [
            segments.dropFirst(3).joined(separator: "/"), message.method ?? "GET", isLoopback ? "loopback" : origin,
            (query ?? "").pieces(separatedBy: "&").sorted().joined(separator: "&"),
            message.text ?? message.base64 ?? "",
        ]
    }

    private func miss(_ asked: Recording.Message, wanted: [String]) -> ServiceError {
        func closeness(_ parts: [String]) -> [Int] {
            [zip(parts[0].utf8, wanted[0].utf8).prefix { $0 == $1 }.count] + zip(parts, wanted).map { $0 == $1 ? 1 : 0 }
        }
        let lead = "The recording has no \(asked.method ?? "") \(asked.url ?? "")"
        guard
            let index = known.indices.max(by: { closeness(known[$0]).lexicographicallyPrecedes(closeness(known[$1])) })
        else { return ServiceError(.invalidRequest, "\(lead); it is empty") }
        let nearest = recording.exchanges[index].request
        let differences = wanted.indices.filter { known[index][$0] != wanted[$0] }.map { Self.partNames[$0] }
        return ServiceError(
            .invalidRequest,
            "\(lead). The nearest is \(nearest.method ?? "") \(nearest.url ?? ""), which differs in its "
                + differences.joined(separator: " and "))
    }
}
