<launch>
  <arg name="front" default="/front/image_raw" description="The front camera's topic"/>
  <arg name="wrist" default="/wrist/image_raw" description="The wrist camera's topic"/>
  <arg name="config" default="$(dirname)/two_cameras.yaml" description="A parameter file"/>
  <arg name="namespace" default="/" description="The node's namespace"/>
  <arg name="use_sim_time" default="false" description="Follow /clock, for a simulator or a bag"/>

  <node pkg="insightsee_ros" exec="perception_node" name="insightsee" namespace="$(var namespace)" output="screen"
        ros_args="--params-file $(var config)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="front/image" to="$(var front)"/>
    <remap from="wrist/image" to="$(var wrist)"/>
  </node>
</launch>
