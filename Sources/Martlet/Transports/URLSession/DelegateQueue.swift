import Foundation

/// A session's delegate queue, which runs on a serial Dispatch queue of ours.
final class DelegateQueue: OperationQueue, @unchecked Sendable {
    private let serial: DispatchQueue

    init(on serial: DispatchQueue) {
        self.serial = serial
        super.init()
        maxConcurrentOperationCount = 1
        underlyingQueue = serial
    }

    #if canImport(FoundationNetworking)
        /// Linux makes three calls here for each request, and an `Operation` for each is costly and of no use.
        override func addOperation(_ block: @escaping @Sendable () -> Void) { serial.async(execute: block) }
    #endif
}
