#if os(Linux)
    extension Pool {
        /// The requests and connections of one origin.
        struct Host {
            private struct Entry {
                let needs: Needs
                /// Nil while it is in the queue.
                var connection: Int?
                var isLongLived = false

                var uploadSize: Int64 { min(needs.uploadSize, Host.sharedUploadLimit + 1) }
            }

            private struct Connection {
                let opener: Int
                let target: Target
                /// How many requests it carries at once. Until the server has said, this is the capacity of the host's
                /// last connection.
                var capacity: Int
                var isOpen = false
                var isRetired = false
                /// The requests that were given to it and cannot be sent yet.
                var waiting: [Int] = []
                /// How many requests it has, waiting ones included. The next three are totals over those requests.
                var load = 0
                var longLived = 0
                var files = 0
                var uploadSize: Int64 = 0
                var isCapacityKnown = false
                var idleLifetime = Host.idleLifetime
                var idleSince = Duration.zero
                /// When it becomes too old for new requests.
                var retiresAt: Duration?

                /// When it is retired, unless it changes before.
                var expiry: Duration? {
                    isRetired || !isOpen ? nil : earlier(retiresAt, isIdle ? idleSince + idleLifetime : nil)
                }

                var isIdle: Bool { load == 0 && !isRetired }
                var hasRoom: Bool { load > 0 && load < capacity && !isRetired }
                /// The file descriptors that count as busy. Before the connection is open, a name lookup takes up to
                /// three.
                var descriptors: Int { load > 0 && longLived == 0 ? (isOpen ? 1 : 3) + files : 0 }
                var countsAgainstLimit: Bool { !isRetired && !target.isUpgrade && longLived == 0 }
            }

            /// The most upload bytes that share one connection. Many servers allow a whole HTTP/2 connection only this
            /// initial window in each round trip, so a larger upload would delay the others.
            private static let sharedUploadLimit: Int64 = 64 << 10
            /// Under the two minutes after which many servers and routers forget a connection.
            private static let idleLifetime = Duration.seconds(118)

            let origin: String
            private let allowsHTTP2: Bool
            private var requests: [Int: Entry] = [:]
            /// The requests that wait for a connection, in order. It may still list requests that have ended.
            private var queue: ArraySlice<Int> = []
            /// The requests that have been queued since `startRequests` last ran.
            private var newlyQueued: [Int] = []
            private var connections: [Int: Connection] = [:]
            /// The idle connections, with the most recently used last.
            private var idle: [Int] = []
            private var withRoom: [Int] = []
            /// How many connections count against the limit.
            private var countedConnections = 0
            /// How many requests have a connection, and are not long-lived.
            private var running = 0
            /// What a new connection is likely to carry.
            private var expectedCapacity: Int

            init(origin: String, http: CurlTransport.HTTPVersion) {
                self.origin = origin
                allowsHTTP2 = http.allowsHTTP2(at: origin)
                expectedCapacity = allowsHTTP2 ? ConnectionLimit.streams : 1
            }

            var isEmpty: Bool { requests.isEmpty && connections.isEmpty }

            var oldestIdle: (id: Int, since: Duration)? {
                idle.first.flatMap { id in connections[id].map { (id, $0.idleSince) } }
            }

            func descriptors(of connection: Int) -> Int { connections[connection]?.descriptors ?? 0 }

            func connection(of request: Int) -> Int? { requests[request]?.connection }

            // MARK: Events

            mutating func submit(_ request: Int, needs: Needs, _ shared: inout Shared) {
                remove(request, keepAlive: nil, &shared)
                requests[request] = Entry(needs: needs, isLongLived: needs.isUpgrade)
                if needs.isUpgrade { open(for: request, needs: needs, &shared) } else { enqueue(request) }
            }

            mutating func remove(_ request: Int, keepAlive: Duration?, _ shared: inout Shared) {
                guard let entry = requests.removeValue(forKey: request) else { return }
                guard let id = entry.connection else {
                    if queue.count > 2 * requests.count { queue.removeAll { requests[$0] == nil } }
                    return
                }
                if !entry.isLongLived { running -= 1 }
                update(id, &shared) { connection in
                    Self.count(entry, times: -1, on: &connection)
                    if !connection.waiting.isEmpty { connection.waiting.removeAll { $0 == request } }
                    // Expire the connection before the server does, since a request sent while the server closes it
                    // would be lost.
                    if let keepAlive {
                        connection.idleLifetime = min(max(keepAlive - .seconds(1), keepAlive / 2), Self.idleLifetime)
                    }
                }
            }

            mutating func markLongLived(_ request: Int, _ shared: inout Shared) {
                guard let entry = requests[request], !entry.isLongLived, let id = entry.connection else { return }
                requests[request]?.isLongLived = true
                running -= 1
                update(id, &shared) { $0.longLived += 1 }
            }

            mutating func setCapacity(_ capacity: Int?, of id: Int, _ shared: inout Shared) {
                guard let known = connections[id] else { return }
                // If a connection ends before the server has sent its settings, expect a capacity of 1. Otherwise the
                // waiting requests would share each new connection, and fail one at a time.
                if known.target.offersHTTP2, let capacity, capacity > 0 || !known.isCapacityKnown {
                    expectedCapacity = max(capacity, 1)
                }
                guard capacity != 0 else { return retire(id, &shared) }
                let retiresAt: Duration? = shared.maxAge.map { shared.now + $0 }
                update(id, &shared) { connection in
                    if !connection.isOpen { connection.retiresAt = retiresAt }
                    connection.isOpen = true
                    connection.isCapacityKnown = capacity != nil
                    connection.capacity = capacity ?? connection.capacity
                }
            }

            mutating func retire(_ id: Int, _ shared: inout Shared) { update(id, &shared) { $0.isRetired = true } }

            mutating func retireAll(_ shared: inout Shared) {
                for (id, connection) in connections.ordered(by: { $0.key < $1.key }) where connection.isOpen {
                    retire(id, &shared)
                }
            }

            mutating func noteFailure(toOpen id: Int, _ shared: inout Shared) -> Int? {
                guard let opener = connections[id]?.opener else { return nil }
                let isWaiting = requests[opener]?.connection == id
                if isWaiting { remove(opener, keepAlive: nil, &shared) }
                // Give each remaining request its own connection, so that they fail in parallel and not one handshake
                // after another.
                expectedCapacity = 1
                retire(id, &shared)
                return isWaiting ? opener : nil
            }

            mutating func expire(_ shared: inout Shared) { for id in idle + withRoom { update(id, &shared) { _ in } } }

            // MARK: Choosing a connection

            /// Starts queued requests in order. Returns what the first request that cannot start is waiting for.
            mutating func startRequests(_ shared: inout Shared) -> Wait? {
                var wait: Wait?
                while wait == nil, let request = queue.first {
                    if let entry = requests[request] { wait = assignConnection(request, entry, &shared) }
                    if wait == nil { queue.removeFirst() }
                }
                if let wait {
                    for request in newlyQueued where requests[request].map({ $0.connection == nil }) == true {
                        shared.actions.append(.wait(request: request, wait))
                    }
                }
                newlyQueued.removeAll(keepingCapacity: true)
                return wait
            }

            private mutating func assignConnection(_ request: Int, _ entry: Entry, _ shared: inout Shared) -> Wait? {
                let needs = entry.needs
                guard running < max(shared.limit, expectedCapacity > 1 ? ConnectionLimit.streams : 0) else {
                    return .hostLimit
                }
                let hasSpare = shared.hasDescriptorToSpare
                guard hasSpare || !needs.readsFile else { return .descriptor }
                if needs.isUpgrade {
                    if hasSpare { open(for: request, needs: needs, &shared) }
                    return hasSpare ? nil : .descriptor
                }
                let joinable: [Int] = needs.needsHTTP1 ? [] : withRoom
                if let id = joinable.first(where: { uploadSize(on: $0) + entry.uploadSize <= Self.sharedUploadLimit }) {
                    attach(request, to: id, &shared)
                } else if hasSpare, !needs.needsHTTP1, let id = idle.last {
                    attach(request, to: id, &shared)
                } else if hasSpare, countedConnections < shared.limit || !idle.isEmpty {
                    if countedConnections >= shared.limit { retire(idle[0], &shared) }
                    open(for: request, needs: needs, &shared)
                } else if let id = joinable.min(by: { uploadSize(on: $0) < uploadSize(on: $1) }) {
                    attach(request, to: id, &shared)
                } else {
                    return hasSpare ? .hostLimit : .descriptor
                }
                return nil
            }

            private func uploadSize(on id: Int) -> Int64 { connections[id]?.uploadSize ?? 0 }

            private mutating func open(for request: Int, needs: Needs, _ shared: inout Shared) {
                let offersHTTP2 = allowsHTTP2 && !needs.needsHTTP1 && !needs.isUpgrade
                shared.lastConnection += 1
                let id = shared.lastConnection
                let target = Target(origin: origin, offersHTTP2: offersHTTP2, isUpgrade: needs.isUpgrade)
                // The connection starts as retired, so that it is in no count until `attach` gives it its request.
                connections[id] = Connection(
                    opener: request, target: target, capacity: offersHTTP2 ? expectedCapacity : 1, isRetired: true)
                shared.actions.append(.connect(id, to: target))
                attach(request, to: id, &shared)
            }

            private mutating func attach(_ request: Int, to id: Int, _ shared: inout Shared) {
                requests[request]?.connection = id
                guard let entry = requests[request] else { return }
                if !entry.isLongLived { running += 1 }
                var isSent = false
                update(id, &shared) { connection in
                    isSent = connection.isCapacityKnown
                    if !isSent { connection.waiting.append(request) }
                    connection.isRetired = false
                    Self.count(entry, times: 1, on: &connection)
                }
                if isSent {
                    shared.actions.append(.send(request: request, connection: id))
                } else if connections[id]?.waiting.last == request {
                    shared.actions.append(.wait(request: request, .handshake))
                }
            }

            // MARK: Keeping count

            private mutating func enqueue(_ request: Int) {
                // A resent request keeps its original position, ahead of later requests.
                if request > queue.last ?? 0 {
                    queue.append(request)
                } else {
                    queue.insert(request, at: queue.firstIndex { $0 >= request } ?? queue.endIndex)
                }
                newlyQueued.append(request)
            }

            private static func count(_ entry: Entry, times: Int, on connection: inout Connection) {
                connection.load += times
                connection.uploadSize += entry.uploadSize * Int64(times)
                if entry.isLongLived { connection.longLived += times }
                if entry.needs.readsFile { connection.files += times }
            }

            /// Applies a change to a connection, performs what follows from it, and updates the lists and counts. Every
            /// change must go through here.
            private mutating func update(_ id: Int, _ shared: inout Shared, _ change: (inout Connection) -> Void) {
                guard let index = connections.index(forKey: id) else { return }
                let old = connections.values[index]
                var new = old
                change(&new)
                if new.isIdle, !old.isIdle { new.idleSince = shared.now }
                let isSurplus = new.countsAgainstLimit && !old.countsAgainstLimit && countedConnections >= shared.limit
                let isReusable = new.isOpen && !new.target.isUpgrade
                let isUnusable = new.isIdle && !isReusable
                let hasExpired = new.expiry.map { $0 <= shared.now } ?? false
                if isSurplus || isUnusable || hasExpired { new.isRetired = true }
                if !new.waiting.isEmpty { release(from: &new, id: id, &shared) }

                countedConnections += (new.countsAgainstLimit ? 1 : 0) - (old.countsAgainstLimit ? 1 : 0)
                shared.busy += new.descriptors - old.descriptors
                shared.idle += (new.isIdle ? 1 : 0) - (old.isIdle ? 1 : 0)
                if new.isIdle != old.isIdle { idle.setContains(id, new.isIdle) }
                if new.hasRoom != old.hasRoom { withRoom.setContains(id, new.hasRoom) }
                shared.nextExpiry = earlier(shared.nextExpiry, new.expiry)
                let isClosed = new.isRetired && new.load == 0
                shared.open += (new.isOpen && !isClosed ? 1 : 0) - (old.isOpen ? 1 : 0)
                guard isClosed else { return connections.values[index] = new }
                connections.remove(at: index)
                shared.actions.append(.close(id))
            }

            /// Sends the waiting requests that can go, and queues again those that the connection will not carry.
            private mutating func release(from connection: inout Connection, id: Int, _ shared: inout Shared) {
                // Send only one request until the server has stated its capacity, since it could refuse the rest.
                let capacity = connection.isCapacityKnown ? connection.capacity : 1
                let room = connection.isOpen && !connection.isRetired ? capacity : 0
                while !connection.waiting.isEmpty, connection.load - connection.waiting.count < room {
                    shared.actions.append(.send(request: connection.waiting.removeFirst(), connection: id))
                }
                guard connection.isRetired || connection.isCapacityKnown else { return }
                for request in connection.waiting {
                    guard let entry = requests[request] else { continue }
                    Self.count(entry, times: -1, on: &connection)
                    if !entry.isLongLived { running -= 1 }
                    requests[request]?.connection = nil
                    enqueue(request)
                }
                connection.waiting = []
            }
        }
    }

    extension [Int] {
        fileprivate mutating func setContains(_ element: Int, _ contains: Bool) {
            if contains { append(element) } else if let index = lastIndex(of: element) { remove(at: index) }
        }
    }
#endif
