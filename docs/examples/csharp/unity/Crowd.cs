using System.Collections.Generic;
using UnityEngine;
using Worldd;

public class Crowd : MonoBehaviour
{
    public string address = "127.0.0.1:7373";

    private readonly Dictionary<long, GameObject> walkers = new Dictionary<long, GameObject>();
    private WorlddClient client;
    private InterpolatedView view;

    private async void Start()
    {
        client = new WorlddClient(address, new ClientOptions { OnWarning = Debug.LogWarning });
        view = client.Interpolate("Position", new ViewOptions
        {
            Added = (entity, data) => walkers[entity] = GameObject.CreatePrimitive(PrimitiveType.Capsule),
            Removed = (entity, despawned) =>
            {
                walkers.Remove(entity, out GameObject walker);
                Destroy(walker);
            },
        });
        await client.ConnectAsync();
    }

    private void Update()
    {
        client.Poll();
        foreach (var (entity, data) in view.Mirror)
        {
            JsonValue place = data["Position"];
            walkers[entity].transform.position = new Vector3(place["x"].AsFloat(), 0, place["y"].AsFloat());
        }
    }

    private void OnDestroy() => client?.Dispose();
}
