using System;
using Unity.MLAgents.SideChannels;
using Vil3drel.Wire;

namespace Vil3drel
{
    sealed class BridgeChannel : SideChannel
    {
        readonly Action<Command> onCommand;

        public BridgeChannel(Action<Command> onCommand)
        {
            ChannelId = Protocol.ChannelId;
            this.onCommand = onCommand;
        }

        public void Send(State state)
        {
            using (var message = new OutgoingMessage())
            {
                message.SetRawBytes(state.Encode());
                QueueMessageToSend(message);
            }
        }

        protected override void OnMessageReceived(IncomingMessage message) =>
            onCommand(Command.Decode(message.GetRawBytes()));
    }
}
