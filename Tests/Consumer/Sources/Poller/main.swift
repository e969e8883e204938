// The program of the article "In a service".
import Martlet

let transport = CurlTransport(connectTimeout: .seconds(2), maxConnectionAge: .seconds(300))
var stock = WebService(baseURLString: CommandLine.arguments[1])
stock.transport = transport
stock.options = [.Timeout(.seconds(5))]
stock.middleware = [.retry()]
stock.networkMiddleware = [
    .observe { exchange in
        print(exchange.request, exchange.statusCode ?? 0, exchange.duration, transport.statistics.open)
    }
]

let (terminations, input) = AsyncStream<Void>.makeStream()
signal(SIGTERM, SIG_IGN)
let source = DispatchSource.makeSignalSource(signal: SIGTERM)
source.setEventHandler { @Sendable [input] in input.finish() }
source.resume()

var isStopping = false
let worker = Task {
    while !isStopping {
        do { print(try await stock.GET().value.json()) } catch { print(error) }
        try await Task.sleep(for: .seconds(1))
    }
}

for await _ in terminations {}
isStopping = true
await transport.shutdown(grace: .seconds(10))
try await worker.value
