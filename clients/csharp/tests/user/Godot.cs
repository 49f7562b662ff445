// As much of Godot 4 as the example uses, with the signatures of GodotSharp.
using System;
using System.Collections.Generic;

namespace Godot
{
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class ExportAttribute : Attribute { }

    public struct Color { }

    public static class Colors
    {
        public static Color White => default;
    }

    public struct Vector2
    {
        public float X, Y;

        public Vector2(float x, float y) => (X, Y) = (x, y);

        public static Vector2 operator *(Vector2 vec, float scale) => new Vector2(vec.X * scale, vec.Y * scale);
    }

    public static class GD
    {
        public static void PushWarning(string message) => Console.Error.WriteLine(message);
    }

    public class Node2D
    {
        internal List<Vector2> Circles { get; } = new List<Vector2>();

        public virtual void _EnterTree() { }

        public virtual void _Process(double delta) { }

        public virtual void _Draw() { }

        public virtual void _ExitTree() { }

        public void QueueRedraw()
        {
            Circles.Clear();
            _Draw();
        }

        public void DrawCircle(Vector2 position, float radius, Color color) => Circles.Add(position);
    }
}
