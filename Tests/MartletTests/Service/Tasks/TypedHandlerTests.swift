import Martlet
import MartletTesting
import Testing

/// Not Sendable, as a parser's result need not be.
private final class Table {
    let rows: [[Substring]]
    let wasParsedOnMain = isOnMainQueue

    init(csv: String) throws {
        guard csv.contains(",") else { throw Oops() }
        rows = csv.split(separator: "\n").map { $0.split(separator: ",") }
    }
}

extension ServiceTask {
    fileprivate func responseTable(_ handler: @escaping @MainActor (Table) -> Void) -> Self {
        response(decoding: { response in try Table(csv: response.text()) }, handler)
    }
}

@MainActor
@Suite(.bounded) struct TypedHandlerTests {
    let log = Log<String>()

    @Test func aParserRunsOffTheMainActorAndItsHandlerOnItInOrder() async {
        await stubbed(reply: .text("a,b\nc,d")).1.GET()
            .responseTable { log.add("\($0.rows.count) \($0.wasParsedOnMain) \(isOnMainQueue)") }
            .response(decoding: { try $0.text().count }, queue: .global()) { [log] in log.add("\($0) \(isOnMainQueue)")
            }
            .response { _, _ in log.add("last") }
            .finished()
        #expect(log.all == ["2 false true", "7 false", "last"])
    }

    @Test func aParserThatThrowsFailsTheChain() async {
        await stubbed(reply: .text("no")).1.GET()
            .responseTable { _ in log.add("table") }
            .responseResult { log.add("\($0.map(\.statusCode))") }
            .responseError { log.add("\($0)") }
            .finished()
        #expect(log.all == ["failure(MartletTests.Oops())", "Oops()"])
    }

    @Test(arguments: [200, 404]) func oneCallbackHasBothOutcomes(status: Int) async {
        await stubbed(reply: .status(status)).1.GET()
            .responseResult { result in log.add("\((try? result.get())?.statusCode ?? 0) \(isOnMainQueue)") }
            .responseResult(queue: .global()) { [log] _ in log.add("\(isOnMainQueue)") }
            .responseError { log.add("\($0.statusCode ?? 0)") }
            .finished()
        #expect(log.all == (status == 200 ? ["200 true", "false"] : ["0 true", "false", "404"]))
    }

    @Test func noSuccessIsSeenAfterACancel() async throws {
        let task = stubbed().1.GET()
        _ = try await task.value
        task.responseResult { result in
            if case .failure(let error) = result { log.add("\(error.isCancellation)") }
        }
        .responseError { log.add("\($0.isCancellation)") }
        task.cancel()
        await task.finished()
        #expect(log.all == ["true", "true"])
    }

    @Test func decodedLeavesTheCallersActor() async throws {
        let task = stubbed(reply: .json([["name": "a"], ["name": "b"]])).1.GET()
        #expect(isOnMainQueue)
        #expect(try await task.decoded([Brewer].self) == [Brewer(name: "a"), Brewer(name: "b")])
        let witness: Witness = try await task.decoded()
        #expect(!witness.wasDecodedOnMain)
        let table = try await task.decoded { try Table(csv: $0.text()) }
        #expect(!table.wasParsedOnMain)
        await expectFailure(.decoding) { try await task.decoded(Int.self) }
    }

    @Test(arguments: [true, false]) func aCancelDuringDecodingGivesNoStaleOutcome(fails: Bool) async {
        struct Search: Endpoint {
            let path = "/"
            let fails: Bool

            func decode(_ response: Response) throws {
                withUnsafeCurrentTask { $0?.cancel() }
                if fails { throw Oops() }
            }
        }
        let (service, search) = (stubbed().1, Search(fails: fails))
        let typed = Task { try await service.GET().decoded { try search.decode($0) } }
        await expectFailure(.cancelled) { try await typed.value }
        await expectFailure(.cancelled) { try await service.send(search).value }
    }
}
