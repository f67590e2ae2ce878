<launch>
  <arg name="image" default="/camera/image_raw" description="The camera's topic, without /compressed"/>
  <arg name="config" default="$(find-pkg-share insightsee_ros)/config/default.yaml" description="A parameter file"/>
  <arg name="namespace" default="/" description="The node's namespace"/>
  <arg name="use_sim_time" default="false" description="true: follow /clock. Otherwise as config says"/>

  <!-- <param from> skips a missing file with a warning, and the node would start on its defaults. -->
  <node pkg="insightsee_ros" exec="perception_node" name="insightsee" namespace="$(var namespace)" output="screen"
        ros_args="--params-file $(var config)" unless="$(var use_sim_time)">
    <remap from="image" to="$(var image)"/>
  </node>

  <!-- A <param> cannot be conditional, and a false one would undo the config's use_sim_time. -->
  <node pkg="insightsee_ros" exec="perception_node" name="insightsee" namespace="$(var namespace)" output="screen"
        ros_args="--params-file $(var config)" if="$(var use_sim_time)">
    <param name="use_sim_time" value="true"/>
    <remap from="image" to="$(var image)"/>
  </node>
</launch>
