import Martlet
import MartletTesting
import Testing

/// Sequences whose elements arrive many at a time, read on the main actor.
@Suite(.bounded) @MainActor struct ActorReaderTests {
    let numbers = Array(0..<3000)

    func stream(_ text: String) async throws -> ResponseStream {
        try await stubbed(reply: .text(text, headers: ["Content-Type": "text/event-stream"])).1.stream()
    }

    @Test func onlyReadyRunsOnTheReadersActor() async throws {
        var plain = ServiceSequence { { isOnMainQueue } }.makeAsyncIterator()
        #expect(try await plain.next() == false)
        var synchronous = ServiceSequence<Bool> {
            let next: () -> Bool? = { isOnMainQueue }
            return next
        }.makeAsyncIterator()
        #expect(try await synchronous.next() == false)
        var atHand = ServiceSequence.buffered { (ready: { isOnMainQueue }, next: { nil }) }.makeAsyncIterator()
        #expect(try await atHand.next() == true)
        var awaited = ServiceSequence.buffered { (ready: { nil }, next: { isOnMainQueue }) }.makeAsyncIterator()
        #expect(try await awaited.next() == false)
    }

    @Test func nothingIsReadyAfterAnError() async throws {
        let sequence = ServiceSequence<Int>.buffered {
            var ready: [Int?] = [nil, 1]
            return (ready: { ready.removeFirst() }, next: { throw Oops() })
        }
        var iterator = sequence.makeAsyncIterator()
        await #expect(throws: Oops()) { try await iterator.next() }
        #expect(try await iterator.next() == nil)
    }

    @Test func otherWorkGetsATurn() async throws {
        let turns = Log<Bool>()
        Task { turns.add(true) }
        var left = 10_000_000
        for try await _ in ServiceSequence.buffered({ (ready: { 1 }, next: { 1 }) }) {
            left -= 1
            if left == 0 || !turns.all.isEmpty { break }
        }
        #expect(left > 0)
    }

    @Test func modelsAreDecodedOffTheActor() async throws {
        let lines = try await stream(numbers.map { "\($0)\n" }.joined()).jsonLines(Witness.self)
        let items = stubbed(reply: .text("\(numbers)")).1.pages().items(Witness.self)
        for sequence in [lines, items] {
            var places: [Bool] = []
            for try await model in sequence { places.append(model.wasDecodedOnMain) }
            #expect(places == numbers.map { _ in false })
        }
    }

    @Test(arguments: [0, 1, 2, 3, 2999]) func anErrorComesAfterTheLinesBeforeIt(count: Int) async throws {
        let text = numbers.prefix(count).map { "\($0)\n" }.joined() + "oops\n1\n"
        var read: [Int] = []
        await expectFailure(.decoding, "Line \(count + 1) of") {
            for try await number in try await stream(text).jsonLines(Int.self) { read.append(number) }
        }
        #expect(read == Array(0..<count))
    }

    @Test func thePositionIsThatOfTheLastEventGiven() async throws {
        let text = (1...20).map { "id: \($0)\nretry: \($0)\ndata: a\n\n" }.joined() + "id: end\nretry: 99\n\n"
        let stream = try await stream(text)
        var count = 0
        for try await _ in stream.events {
            count += 1
            #expect(stream.lastEventID == String(count))
            #expect(stream.retry == .milliseconds(count))
        }
        #expect(count == 20)
        #expect(stream.lastEventID == "end")
        #expect(stream.retry == .milliseconds(99))
    }

    /// A socket that has received all of `numbers`, and its close.
    func floodedSocket() async throws -> ServiceSocket {
        let (stub, service) = stubbed()
        stub.onWebSocket("/flood") { [numbers] socket in
            for number in numbers { try await socket.send(String(number)) }
        }
        let socket = try await service.webSocket("/flood")
        try await eventually { socket.closeCode != nil }
        return socket
    }

    @Test func anotherLoopGoesOnWithTheNextMessage() async throws {
        let socket = try await floodedSocket()
        var read: [Int] = []
        for _ in 0..<30 {
            for try await message in socket.messages {
                read.append(try message.decode())
                if read.count.isMultiple(of: 100) { break }
            }
        }
        #expect(read == numbers)
    }

    @Test func aCancelledReaderGetsNoFurtherMessage() async throws {
        let socket = try await floodedSocket()
        var count = 0
        let reader = Task {
            for try await _ in socket.messages {
                count += 1
                withUnsafeCurrentTask { $0?.cancel() }
            }
        }
        await expectFailure(.cancelled) { try await reader.value }
        #expect(count == 1)
    }
}
