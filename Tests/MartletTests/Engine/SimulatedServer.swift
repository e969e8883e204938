#if os(Linux)
    @testable import Martlet

    /// One connection of a simulation: a wire that moves a few bytes at a time, and the server at its other end.
    ///
    /// A request's body starts with its number and a space. Its response is `Simulation.answer(to:)`.
    final class SimulatedServer: Martlet.Wire {
        let speaksHTTP2: Bool
        let origin: String
        var forwardProxy: ForwardProxy? { nil }
        var timings: Response.Metrics { Response.Metrics() }
        var countUnsent: @Sendable () -> Int { { 0 } }
        private(set) var watched = (reading: false, writing: false)

        private unowned let world: Simulation
        private var input = Data()
        private var output = Data()
        private var isClosed = false
        private var isMute = false
        /// Requests that have been read whole, and wait for their fate.
        private var whole: [(stream: Int32, number: Int)] = []

        private let streamLimit: Int
        private var hasPreface = false
        private var bodies: [Int32: Data] = [:]
        private var lastActedOn: Int32 = 0
        private var hasGoneAway = false

        init(_ target: Pool.Target, world: Simulation) {
            self.world = world
            origin = target.origin
            speaksHTTP2 = target.offersHTTP2 && !target.origin.contains("old")
            streamLimit = world.pick([1, 3, 100])
            if speaksHTTP2 { output = H2Frame.settings(streams: streamLimit).bytes }
        }

        var isReadable: Bool { !output.isEmpty || isClosed }
        var hasWork: Bool { !isClosed && !isMute && !whole.isEmpty }

        // MARK: The wire

        func send(_ bytes: UnsafeRawBufferPointer) -> Int? {
            if isClosed, world.chance(2) { return nil }
            let count = min(bytes.count, world.pick([0, 1, 100, 100_000, 100_000]))
            guard !isClosed, !isMute else { return count }
            input += bytes[..<count]
            if speaksHTTP2 { readFrames() } else { readHTTP1() }
            return count
        }

        func receive(into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, end: WireEnd?) {
            let count = output.prefix(min(buffer.count, world.pick([1, 30, 100_000]))).copyBytes(to: buffer)
            output = output.dropFirst(count)
            return (count, isClosed && output.isEmpty ? .orderly : nil)
        }

        func watch(reading: Bool, writing: Bool) { watched = (reading, writing) }

        // MARK: Reading requests

        private static func number(in body: Data) -> Int {
            Int(String(decoding: body.prefix { $0 != UInt8(ascii: " ") }, as: UTF8.self)) ?? -1
        }

        private func readHTTP1() {
            guard let end = input.prefix(1000).range(of: "\r\n\r\n".data)?.upperBound else { return }
            let length = String(decoding: input[..<end], as: UTF8.self).firstMatch(of: /Content-Length: (\d+)/)
            guard let length = Int(length?.1 ?? ""), input[end...].count >= length else { return }
            if !whole.isEmpty || input[end...].count > length {
                world.faults.append("Two requests at once on HTTP/1.1")
            }
            whole.append((0, Self.number(in: input[end...])))
            input = Data()
        }

        private func readFrames() {
            guard hasPreface || input.count >= 24 else { return }
            if !hasPreface { (input, hasPreface) = (input.dropFirst(24), true) }
            while let frame = H2Frame(from: &input) {
                switch frame.kind {
                case .settings where frame.flags == 0, .ping:
                    write(H2Frame(frame.kind, flags: 1, frame.kind == .ping ? frame.payload : Data()))
                case .headers where !hasGoneAway:
                    bodies[frame.stream] = Data()
                    if bodies.count > streamLimit { world.faults.append("More streams than the server allows") }
                case .data:
                    write(.widen(0, by: frame.payload.count), .widen(frame.stream, by: frame.payload.count))
                    bodies[frame.stream]? += frame.payload
                    if frame.endsStream, let body = bodies[frame.stream] {
                        whole.append((frame.stream, Self.number(in: body)))
                    }
                case .reset:
                    bodies[frame.stream] = nil
                    whole.removeAll { $0.stream == frame.stream }
                default: break
                }
            }
        }

        private func write(_ frames: H2Frame...) { for frame in frames { output += frame.bytes } }

        // MARK: Answering

        func step() {
            guard hasWork else {
                if world.isRough, whole.isEmpty, bodies.isEmpty, world.chance(200) { isClosed = true }
                return
            }
            let (stream, number) = whole.remove(at: world.pick(Array(whole.indices)))
            let fate =
                world.isRough && world.chance(4) ? world.pick(["refuse", "leave", "close", "cut", "mute", "hang"]) : ""
            if speaksHTTP2, fate == "refuse" || fate == "leave" { return refuse(stream, byLeaving: fate == "leave") }
            world.timesActedOn[number, default: 0] += 1
            lastActedOn = max(lastActedOn, stream)
            isClosed = fate == "close"
            isMute = fate == "mute"
            guard !isClosed, !isMute, fate != "hang" else { return }
            let answer = Simulation.answer(to: number)
            let sent = fate == "cut" ? String(answer.dropLast()) : answer
            guard speaksHTTP2 else {
                isClosed = fate == "cut" || fate == "leave"
                let length = String(answer.utf8.count, radix: 16)
                let framed = world.pick([
                    "Content-Length: \(answer.utf8.count)\r\n\r\n" + sent,
                    "Transfer-Encoding: chunked\r\n\r\n\(length)\r\n" + sent + (fate == "cut" ? "" : "\r\n0\r\n\r\n"),
                ])
                return output += ("HTTP/1.1 200 OK\r\n" + framed).data
            }
            bodies[stream] = nil
            write(.head(stream), .body(stream, sent, ends: fate != "cut"))
            if fate == "cut" { if world.chance(2) { write(.reset(stream, code: 0)) } else { isClosed = true } }
        }

        private func refuse(_ stream: Int32, byLeaving: Bool) {
            bodies[stream] = nil
            guard byLeaving, stream > lastActedOn else { return write(.reset(stream, code: 7)) }
            hasGoneAway = true
            bodies = bodies.filter { $0.key < stream }
            whole.removeAll { $0.stream > stream }
            write(.goAway(last: max(stream - 2, 0)))
        }
    }
#endif
