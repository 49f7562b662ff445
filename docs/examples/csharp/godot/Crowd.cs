using Godot;
using Worldd;

public partial class Crowd : Node2D
{
    [Export] public string Address { get; set; } = "127.0.0.1:7373";

    private WorlddClient client;
    private InterpolatedView view;

    public override async void _EnterTree()
    {
        client = new WorlddClient(Address, new ClientOptions { OnWarning = message => GD.PushWarning(message) });
        view = client.Interpolate("Position");
        await client.ConnectAsync();
    }

    public override void _Process(double delta)
    {
        client.Poll();
        QueueRedraw();
    }

    public override void _Draw()
    {
        foreach (var (_, data) in view.Mirror)
        {
            JsonValue place = data["Position"];
            DrawCircle(new Vector2(place["x"].AsFloat(), place["y"].AsFloat()) * 40, 8, Colors.White);
        }
    }

    public override void _ExitTree() => client.Dispose();
}
