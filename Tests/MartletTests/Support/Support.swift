import Martlet
import MartletTesting
import Testing

/// The real transports, for tests that every one of them must pass.
enum Wire: CaseIterable {
    case session
    #if os(Linux)
        case curl
    #endif

    var transport: any Transport { transport(connections: 16) }

    func transport(connections: Int) -> any Transport {
        #if os(Linux)
            if self == .curl { return CurlTransport(maxConnectionsPerHost: connections) }
        #endif
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpMaximumConnectionsPerHost = connections
        return URLSessionTransport(configuration: configuration)
    }

    /// Whether this is Linux's URLSession, whose limits the manual lists.
    var isLimited: Bool {
        #if os(Linux)
            self == .session
        #else
            false
        #endif
    }

    static let unlimited = allCases.filter { !$0.isLimited }

    /// A new server, and a service that talks to it.
    func connect() throws -> (TestServer, WebService) {
        let server = try TestServer()
        var service = WebService(baseURL: server.url)
        service.transport = transport
        return (server, service)
    }
}

/// For tests of what libcurl does with bytes that Apple's URLSession may read otherwise.
#if os(Linux)
    let isOnLibcurl = true
#else
    let isOnLibcurl = false
#endif

/// A service whose every request gets `reply` until other routes are added.
func stubbed(_ base: String = "https://h.test", reply: Reply = .status(200)) -> (StubTransport, WebService) {
    let stub = StubTransport()
    stub.on(nil, "/**", reply: reply)
    var service = WebService(baseURLString: base)
    service.transport = stub
    return (stub, service)
}

/// The request that a call puts on the wire.
func sent(_ base: String = "https://h.test", defaults: [Request.Option] = [], _ call: (WebService) -> ServiceTask)
    async throws -> Request
{
    var (stub, service) = stubbed(base)
    service.options = defaults
    _ = try await call(service).value
    return try #require(stub.requests.last)
}

@discardableResult
func expectFailure<Value>(
    _ kind: ServiceError.Kind, _ text: String = "", at location: SourceLocation = #_sourceLocation,
    isolation: isolated (any Actor)? = #isolation, _ work: () async throws -> Value
) async -> ServiceError? {
    do {
        let value = try await work()
        Issue.record("Expected \(kind), got \(value)", sourceLocation: location)
    } catch let error as ServiceError {
        #expect(error.kind == kind, "\(error)", sourceLocation: location)
        #expect(text.isEmpty || error.description.contains(text), "\(error)", sourceLocation: location)
        return error
    } catch {
        Issue.record(error, sourceLocation: location)
    }
    return nil
}

/// Waits for something that must happen. The bound only keeps a failure from hanging.
func eventually(
    at location: SourceLocation = #_sourceLocation, isolation: isolated (any Actor)? = #isolation,
    _ condition: () -> Bool
) async throws {
    for _ in 0..<4000 {
        if condition() { return }
        try await Task.sleep(for: .milliseconds(5))
    }
    try #require(condition(), sourceLocation: location)
}

/// Runs on a thread with a 256 KiB stack.
func onSmallStack<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
    try await withCheckedThrowingContinuation { continuation in
        let thread = Thread { continuation.resume(with: Result(catching: work)) }
        thread.stackSize = 256 << 10
        thread.start()
    }
}

final class Log<Element>: @unchecked Sendable {
    private let lock = NSLock()
    private var elements: [Element] = []

    var all: [Element] { lock.withLock { elements } }

    func add(_ element: Element) { lock.withLock { elements.append(element) } }
}

/// Holds asynchronous work until a test lets it go.
struct Gate {
    private let opened = Log<Bool>()

    func open() { opened.add(true) }
    func wait() async throws { try await eventually { !opened.all.isEmpty } }
}

/// A directory that goes away with its owner.
final class Scratch: Sendable {
    let url = FileManager.default.temporaryDirectory.appendingPathComponent("martlet-\(UUID())")

    init() throws { try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true) }
    deinit { try? FileManager.default.removeItem(at: url) }

    var names: [String] { ((try? FileManager.default.contentsOfDirectory(atPath: url.path)) ?? []).sorted() }

    subscript(name: String) -> URL { url.appendingPathComponent(name) }

    func file(_ name: String, _ data: Data) throws -> URL {
        try data.write(to: self[name])
        return self[name]
    }
}

extension Trait where Self == TimeLimitTrait {
    /// Every suite has it, so that a test which hangs fails under its own name.
    static var bounded: Self { .timeLimit(.minutes(sized(5, long: 50))) }
}

/// The size of a stress test: small by default, and full under `.ci/stress long`.
func sized(_ short: Int, long: Int) -> Int {
    ProcessInfo.processInfo.environment["MARTLET_STRESS"] == "long" ? long : short
}

/// Sanitizers keep freed memory and reserve terabytes, so tests that measure or cap memory cannot run under them.
let isSanitized = ProcessInfo.processInfo.environment["MARTLET_SANITIZER"] != nil

/// Runs `work` for each number below `count`, this many at a time.
func concurrently(_ count: Int, width: Int, _ work: @escaping @Sendable (Int) async throws -> Void) async throws {
    try await withThrowingTaskGroup { group in
        for lane in 0..<width {
            group.addTask { for index in stride(from: lane, to: count, by: width) { try await work(index) } }
        }
        try await group.waitForAll()
    }
}

struct Brewer: Codable, Equatable {
    var name: String
}

struct Oops: Error, Equatable {}

extension String {
    var data: Data { Data(utf8) }
}

extension Error {
    var failure: ServiceError.Kind? { (self as? ServiceError)?.kind }
}
