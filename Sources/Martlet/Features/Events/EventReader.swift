import Foundation

/// Reads events by the WHATWG event-stream grammar, under which bad UTF-8 is repaired and a cut event is dropped.
final class EventReader {
    /// The length of `event` and of `retry`.
    private static let longestFieldName = 5
    /// A larger buffer is freed after its event, so that one large event does not hold memory for a whole stream.
    private static let reusedBufferLimit = 4096

    /// How much of a body that is not events is kept for the error.
    static let maxStartLength = 64 << 10

    private let lines: LineReader
    private let keptStart = Locked(Data())
    private let response: Response
    private var ahead = ReadAhead<ServerSentEvent>()
    private var data: [UInt8] = []
    private var type = ""
    private var pendingID: String
    /// The id as of the last event that was parsed. A reconnection sends it, once `next` has ended or thrown.
    private(set) var lastID: String
    /// The server's `retry` field.
    private(set) var reconnectionDelay: Duration?

    init(_ stream: ResponseStream, lastID: String = "") {
        var pieces = stream.bytes.mappingErrors(by: nil).makeAsyncIterator()
        let isSuspect = stream.response.headers.mediaType != "text/event-stream"
        lines = LineReader { [keptStart] in
            let piece: Data? = try await pieces.next()
            if isSuspect, let piece { keptStart.withLock { $0 += piece.prefix(Self.maxStartLength - $0.count) } }
            return piece
        }
        response = stream.response
        self.lastID = lastID
        pendingID = lastID
    }

    /// The start of a body that has another content type.
    var start: Data { keptStart.current }

    func ready() -> ServerSentEvent? { ahead.ready() }

    func next() async throws -> ServerSentEvent? {
        do {
            repeat {
                if let event = try ahead.next(parsing: parseEvent) { return event }
            } while try await lines.fill()
            return nil
        } catch let problem as Problem {
            throw ServiceError(problem.kind == .tooLarge ? .tooLarge : .decoding, problem.message).about(
                response.request)
        }
    }

    /// Nil once the buffered bytes hold no further whole event.
    private func parseEvent() throws -> ServerSentEvent? {
        while let line = try lines.nextBuffered() {
            if !line.isEmpty {
                try take(line)
            } else if let event = dispatch() {
                return event
            }
        }
        return nil
    }

    private func take(_ line: ArraySlice<UInt8>) throws {
        let name: ArraySlice<UInt8> = line.prefix { $0 != UInt8(ascii: ":") }
        var value: ArraySlice<UInt8> = line[name.endIndex...].dropFirst()
        if value.first == UInt8(ascii: " ") { value.removeFirst() }
        guard name.count <= Self.longestFieldName else { return }
        switch String(decoding: name, as: UTF8.self) {
        case "data":
            guard data.count + value.count <= LineReader.limit else {
                throw Problem(.tooLarge, "An event of the stream is larger than 16 MiB")
            }
            data += value
            data.append(UInt8(ascii: "\n"))
        case "event": type = String(decoding: value, as: UTF8.self)
        case "id" where !value.contains(0): pendingID = String(decoding: value, as: UTF8.self)
        case "retry":
            if let delay = String(utf8: value).wholeNumber { reconnectionDelay = Duration.milliseconds(delay).clamped }
        default: break
        }
    }

    /// Ends an event, at an empty line. One that has no data is dropped.
    private func dispatch() -> ServerSentEvent? {
        lastID = pendingID
        defer {
            data.removeAll(keepingCapacity: data.count < Self.reusedBufferLimit)
            type = ""
        }
        guard !data.isEmpty else { return nil }
        let text = String(decoding: data.dropLast(), as: UTF8.self)
        var event = ServerSentEvent(
            type: type.isEmpty ? "message" : type, data: text, id: lastID.isEmpty ? nil : lastID)
        event.response = response
        event.retry = reconnectionDelay
        return event
    }
}
