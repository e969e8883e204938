#if os(Linux)
    /// Carries a WebSocket's frames.
    final class UpgradedConnection: WireProtocol {
        let channel: FrameChannel
        /// What the channel has given that did not fit into one batch.
        private var unsent: ArraySlice<UInt8> = []

        init(_ channel: FrameChannel) { self.channel = channel }

        var wantsInput: Bool { channel.wantsInput }

        func receive(_ bytes: UnsafeRawBufferPointer) { channel.receive(bytes) }

        func fill(_ output: inout OutputBuffer) {
            if unsent.isEmpty { unsent = channel.takeOutput() ?? [] }
            guard !unsent.isEmpty else { return }
            unsent.prefix(OutputBuffer.batchSize).withUnsafeBytes { output.append($0) }
            unsent = unsent.count > OutputBuffer.batchSize ? unsent.dropFirst(OutputBuffer.batchSize) : []
        }

        func noteWriteFailure() { channel.noteWriteFailure() }

        func noteEnd(cause: ServiceError?) { channel.disconnect() }
    }
#endif
