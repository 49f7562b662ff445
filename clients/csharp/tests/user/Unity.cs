// As much of Unity as the example uses, with the signatures of its scripting reference.
using System;
using System.Collections.Generic;
using System.Reflection;

namespace UnityEngine
{
    public enum PrimitiveType { Capsule }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public class Object
    {
        public static void Destroy(Object obj) => GameObject.Scene.Remove((GameObject)obj);
    }

    public class Transform : Object
    {
        public Vector3 position { get; set; }
    }

    public sealed class GameObject : Object
    {
        internal static readonly List<GameObject> Scene = new List<GameObject>();

        public Transform transform { get; } = new Transform();

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            Scene.Add(new GameObject());
            return Scene[^1];
        }
    }

    public class MonoBehaviour : Object
    {
        internal void Send(string message) =>
            GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(this, null);
    }

    public static class Debug
    {
        public static void LogWarning(object message) => Console.Error.WriteLine(message);

        public static void LogWarning(object message, Object context) => LogWarning(message);
    }
}
